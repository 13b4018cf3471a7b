package account

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// policy is a role's statements, with those for each action picked out when it is first called.
type policy struct {
	statements []settings.Statement
	byAction   map[string][]settings.Statement
}

// Grant replaces every function's rights with those that the settings imply.
func (a *Account) Grant(s *settings.Settings) {
	for _, function := range settings.Functions() {
		a.SetPolicy(function, s.Rights(function, Stack))
	}
}

// SetPolicy replaces one function's rights.
func (a *Account) SetPolicy(function settings.Function, statements []settings.Statement) {
	if a.policies == nil {
		a.policies = map[settings.Function]policy{}
	}
	a.policies[function] = policy{statements, map[string][]settings.Statement{}}
}

func (p policy) about(action string) []settings.Statement {
	found, known := p.byAction[action]
	if known || p.byAction == nil {
		return found
	}
	for _, statement := range p.statements {
		if matchesAny(statement.Actions, action) {
			found = append(found, statement)
		}
	}
	p.byAction[action] = found
	return found
}

var anyResource = []string{"*"}

func (c *client) authorize(r *request) error {
	statements := c.policies[c.function].about(r.action)
	arns := r.arns
	if r.change || r.attribute != "" {
		for _, id := range r.ids {
			if arn := arnOf(resource.ID(id)); !allows(statements, arn, c.tagsOf(resource.ID(id)), r) {
				return c.denied(r, arn)
			}
		}
	} else if len(arns) == 0 {
		arns = anyResource
	}
	for _, arn := range arns {
		if !allows(statements, arn, nil, r) {
			return c.denied(r, arn)
		}
	}
	return nil
}

func (c *client) denied(r *request, arn string) error {
	return refuse(services[service(r.action)].denied,
		"User: arn:aws:sts::%s:assumed-role/%s-%s is not authorized to perform: %s on resource: %s", Number, Stack.Name, c.function, r.action, arn)
}

func arnOf(id resource.ID) string { return Stack.ARN("ec2", string(id.Kind())+"/"+string(id)) }

func allows(statements []settings.Statement, arn string, tags resource.Tags, r *request) bool {
	allowed := false
	for _, statement := range statements {
		fails := func(condition settings.Condition) bool { return !holds(condition, r.values(condition.Key, tags)) }
		if matchesAny(statement.Resources, arn) && !slices.ContainsFunc(statement.Conditions, fails) {
			if statement.Deny {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

// values returns a condition key's values, or none if the request lacks the key.
func (r *request) values(key string, tags resource.Tags) []string {
	switch prefix, name, _ := strings.Cut(key, "/"); prefix {
	case "aws:TagKeys":
		return r.tagKeys
	case "aws:ResourceTag":
		if value, tagged := tags[name]; tagged {
			return []string{value}
		}
	case "ec2:Attribute":
		if r.change && strings.EqualFold(name, r.attribute) {
			return []string{r.detail}
		}
	default:
		panic("the simulator cannot evaluate the condition key " + key)
	}
	return nil
}

func holds(condition settings.Condition, values []string) bool {
	listed := func(value string) bool { return slices.Contains(condition.Values, value) }
	switch condition.Operator {
	case settings.Null:
		return listed("true") == (len(values) == 0)
	case settings.StringEquals:
		return slices.ContainsFunc(values, listed)
	case settings.AllValuesEqual:
		return !slices.ContainsFunc(values, func(value string) bool { return !listed(value) })
	default:
		panic("the simulator cannot evaluate the condition operator " + string(condition.Operator))
	}
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, text) })
}

// matches is the wildcard match of IAM and of EC2's filters, where * also crosses a slash.
func matches(pattern, text string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	if !ok || rest == "" {
		return ok
	}
	for i := range len(text) + 1 {
		if matches(rest, text[i:]) {
			return true
		}
	}
	return false
}
