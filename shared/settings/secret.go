package settings

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// Secret is the name of a secret in the stack's account and region, or the complete ARN of one anywhere.
type Secret string

var (
	secretName = lazy.Regexp(`^[A-Za-z0-9/_+=.@-]{1,512}$`)
	secretARN  = lazy.Regexp(
		`^arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[A-Za-z0-9/_+=.@-]{1,512}-[A-Za-z0-9]{6}$`)
	// routingKey is the form of a PagerDuty key, which somebody may paste in place of its secret's name.
	routingKey = lazy.Regexp(`^([0-9a-f]{32}|R[0-9A-Z]{31})$`)
)

// Region is the region that an ARN names. It is empty for a name.
func (s Secret) Region() string {
	if !secretARN().MatchString(string(s)) {
		return ""
	}
	return strings.Split(string(s), ":")[3]
}

// resource is the secret as IAM names it. Secrets Manager ends each ARN with six characters of its own choice.
func (s Secret) resource(stack Stack) string {
	if s.Region() != "" {
		return string(s)
	}
	return stack.ARN("secretsmanager", "secret:"+string(s)+"-??????")
}

// check never quotes the value, which may be the very key or URL that belongs inside the secret.
func (s Secret) check(c *checker, path string) {
	c.require(!routingKey().MatchString(string(s)), path,
		"this looks like a routing key; store it in Secrets Manager, and give the secret's name here")
	c.require(secretName().MatchString(string(s)) || secretARN().MatchString(string(s)), path,
		"give the name or complete ARN of one secret in Secrets Manager, such as burstguard/pager; "+
			"the key or URL itself belongs inside the secret")
}
