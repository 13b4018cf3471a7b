// Package shape says what identifiers look like, for the construct's props and the plain template's parameters alike.
package shape

import (
	"fmt"
	"regexp"
)

// Shape is one kind of identifier. Its pattern suits both Go and CloudFormation, and must match the whole text.
type Shape struct {
	What, Example, Pattern string
}

const uuid = `[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}`

// The shapes.
var (
	Bus            = Shape{"the ARN of an event bus", "arn:PARTITION:events:REGION:ACCOUNT:event-bus/NAME", `arn:[a-z-]+:events:[a-z0-9-]+:\d{12}:event-bus/[\w./-]+`}
	Topic          = Shape{"the ARN of a standard SNS topic", "arn:PARTITION:sns:REGION:ACCOUNT:NAME", `arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+`}
	Policy         = Shape{"the name of a managed policy of the account, with any path", "guardrails/workloads", `[\w+=,.@-]+(/[\w+=,.@-]+)*`}
	Email          = Shape{"an email address", "name@example.com", `[^@\s,]+@[^@\s,]+`}
	BucketPrefix   = Shape{"the start of a bucket's name, up to 45 characters", "acme-burstguard", `[a-z0-9][a-z0-9-]{0,44}`}
	Organization   = Shape{"the ID of an organisation", "o-a1b2c3d4e5", `o-[a-z0-9]{10,32}`}
	SlackWorkspace = Shape{"the ID of a Slack workspace", "T0123ABCD", `[0-9A-Z]{1,255}`}
	SlackChannel   = Shape{"the ID of a Slack channel", "C0123ABCD", `[0-9A-Z]{1,255}`}
	TeamsTenant    = Shape{"the ID of a Teams tenant", "01234567-89ab-cdef-0123-456789abcdef", uuid}
	TeamsTeam      = Shape{"the ID of a team", "01234567-89ab-cdef-0123-456789abcdef", uuid}
	TeamsChannel   = Shape{"the ID of a Teams channel as its link spells it", "19%3a0123abcd%40thread.tacv2", `[\w=+/.,-]*%3[aA][\w=+/.,-]*%40[\w=+/.,-]*`}
)

func (s Shape) String() string { return s.What + ", such as " + s.Example }

// Check says what was expected, if the text has another shape.
func (s Shape) Check(text string) error {
	if !regexp.MustCompile(`^(` + s.Pattern + `)$`).MatchString(text) {
		return fmt.Errorf("%q is not %s", text, s)
	}
	return nil
}
