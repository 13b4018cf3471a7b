package settings

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// Channels say where notices and pages go, beyond the stack's two topics.
type Channels struct {
	// Teams, up to 40, each get topics of their own.
	Teams []Team `yaml:"teams,omitempty"`
	// PagerDuty, if set, gets each page as a trigger and each all-clear as a resolve.
	PagerDuty *PagerDuty `yaml:"pagerduty,omitempty"`
	// Webhook, if set, gets notices and pages as JSON.
	Webhook *Webhook `yaml:"webhook,omitempty"`
	// KMSKeys are the ARNs of the customer managed keys that encrypt the secrets, if any do.
	KMSKeys []string `yaml:"kms_keys,omitempty"`
}

// Team is one value of the team tag, and who hears of its resources.
type Team struct {
	// Name is the tag's value, in any case.
	Name string `yaml:"name"`
	// NoticeEmails are subscribed to the team's notices.
	NoticeEmails []string `yaml:"notice_emails,omitempty"`
	// UrgentEmails are subscribed to the team's pages.
	UrgentEmails []string `yaml:"urgent_emails,omitempty"`
	// PagerDutySecret holds the team's own routing key. Left out, its pages use that of pagerduty.secret.
	PagerDutySecret Secret `yaml:"pagerduty_secret,omitempty"`
}

// PagerDuty configures delivery to PagerDuty's Events API v2.
type PagerDuty struct {
	// Secret is the name or ARN of the secret in Secrets Manager that holds the routing key.
	Secret Secret `yaml:"secret"`
	// Region is the service region of the PagerDuty account. Left out, it is us.
	Region PagerDutyRegion `yaml:"region,omitempty"`
}

// PagerDutyRegion is where PagerDuty hosts an account.
type PagerDutyRegion string

// PagerDuty's service regions.
const (
	PagerDutyUS PagerDutyRegion = "us"
	PagerDutyEU PagerDutyRegion = "eu"
)

// Webhook configures delivery to an HTTPS endpoint.
type Webhook struct {
	// Secret is the name or ARN of the secret in Secrets Manager that holds the URL, and any signing secret.
	Secret Secret `yaml:"secret"`
	// PagesOnly leaves out the notices that are neither pages nor all-clears.
	PagesOnly bool `yaml:"pages_only,omitempty"`
}

// The events that carry notices, on the default bus. Their source is OutcomeSource.
const (
	NoticeDetailType = "Notice"
	// PageDetailType is that of a page and of its all-clear.
	PageDetailType = "Page"
)

// AlarmDetailType is that of CloudWatch's event, which is how the stack's alarms on itself page.
const AlarmDetailType = "CloudWatch Alarm State Change"

// DeliverFunction sends to PagerDuty and the webhook. It is deployed only when one of them is set.
const DeliverFunction Function = "deliver"

// Functions lists the functions that these settings deploy.
func (s *Settings) Functions() []Function {
	if s.Channels.PagerDuty == nil && s.Channels.Webhook == nil {
		return Functions()
	}
	return append(Functions(), DeliverFunction)
}

// PagerDutyQueue is the name of the queue of pages that wait for delivery to PagerDuty.
func (s Stack) PagerDutyQueue() string { return s.Name + "-pagerduty" }

// WebhookQueue is the name of the queue of notices that wait for delivery to the webhook.
func (s Stack) WebhookQueue() string { return s.Name + "-webhook" }

// ApprovalQueue is the name of the queue for the buttons in chat. It takes only approve and reject.
func (s Stack) ApprovalQueue() string { return s.Name + "-approvals" }

// DeliveryQueues names the queues that feed the deliver function. Each channel has its own, and so its own retries.
func (ch Channels) DeliveryQueues(stack Stack) []string {
	var queues []string
	if ch.PagerDuty != nil {
		queues = append(queues, stack.PagerDutyQueue())
	}
	if ch.Webhook != nil {
		queues = append(queues, stack.WebhookQueue())
	}
	return queues
}

// Team finds the listed team that a tag's value names.
func (ch Channels) Team(name string) (Team, bool) {
	for _, team := range ch.Teams {
		if strings.EqualFold(strings.TrimSpace(team.Name), strings.TrimSpace(name)) {
			return team, true
		}
	}
	return Team{}, false
}

var notInTopicName = lazy.Regexp(`[^a-z0-9]+`)

// Slug is the team's name in lower case, with a hyphen for whatever is not an ASCII letter or digit.
func (t Team) Slug() string {
	return strings.Trim(notInTopicName().ReplaceAllString(strings.ToLower(t.Name), "-"), "-")
}

// teamSeparator cannot be part of a stack's name, so a wildcard after it matches no other stack's topics.
const teamSeparator = "_"

// Topic is the name of the team's counterpart to one of the stack's two topics.
func (t Team) Topic(stacks string) string { return stacks + teamSeparator + t.Slug() }

// topicARNs are all the topics that take notices. A wildcard keeps the roles small however many teams there are.
func (ch Channels) topicARNs(stack Stack) []string {
	if len(ch.Teams) == 0 {
		return topicARNs(stack)
	}
	return withTeamTopicARNs(stack)
}

// withTeamTopicARNs are the stack's two topics, and those of any team.
func withTeamTopicARNs(stack Stack) []string {
	const anyTeam = teamSeparator + "*"
	return append(topicARNs(stack), stack.arns("sns", stack.NoticeTopic()+anyTeam, stack.UrgentTopic()+anyTeam)...)
}

// RoutingSecrets lists the secrets that hold PagerDuty's routing keys.
func (ch Channels) RoutingSecrets() []Secret {
	if ch.PagerDuty == nil {
		return nil
	}
	secrets := []Secret{ch.PagerDuty.Secret}
	for _, team := range ch.Teams {
		if team.PagerDutySecret != "" && !slices.Contains(secrets, team.PagerDutySecret) {
			secrets = append(secrets, team.PagerDutySecret)
		}
	}
	return secrets
}

const (
	// maxTeams keeps the stack well within CloudFormation's 500 resources.
	maxTeams    = 40
	maxTeamSlug = 64
)

func (ch *Channels) check(c *checker) {
	c.require(len(ch.Teams) <= maxTeams, "channels.teams",
		"%d teams are more than the %d that fit a stack; route the rest with EventBridge rules on labels.team",
		len(ch.Teams), maxTeams)
	taken := map[string]bool{}
	for i, team := range ch.Teams {
		path, slug := item("channels.teams", i), team.Slug()
		c.require(slug != "" && len(slug) <= maxTeamSlug, path+".name",
			"%.80q cannot name a topic; give the team tag's value, with 1 to %d ASCII letters and digits",
			team.Name, maxTeamSlug)
		c.require(!taken[slug], path+".name",
			"%.80q would share its topics with an earlier team; list each team once", team.Name)
		taken[slug] = true
		checkEmails(c, path+".notice_emails", team.NoticeEmails)
		checkEmails(c, path+".urgent_emails", team.UrgentEmails)
		if team.PagerDutySecret != "" {
			team.PagerDutySecret.check(c, path+".pagerduty_secret")
			c.require(ch.PagerDuty != nil, path+".pagerduty_secret",
				"needs channels.pagerduty too, whose secret serves the pages of no listed team")
		}
	}
	if pager := ch.PagerDuty; pager != nil {
		pager.Secret.check(c, "channels.pagerduty.secret")
		if pager.Region != "" {
			oneOf(c, "channels.pagerduty.region", &pager.Region, PagerDutyUS, PagerDutyEU)
		}
	}
	if ch.Webhook != nil {
		ch.Webhook.Secret.check(c, "channels.webhook.secret")
	}
	checkARNs(c, "channels.kms_keys", ch.KMSKeys, "kms", "key/")
}

func checkEmails(c *checker, path string, emails []string) {
	for i, email := range emails {
		c.require(emailAddress().MatchString(email), item(path, i),
			"%.80q is not an email address; write it as name@example.com", email)
	}
}

var emailAddress = lazy.Regexp(`^[^@\s,<>]+@[^@\s,<>]+$`)

// The variables that a request for approval gives the buttons in chat.
const (
	// ButtonQueue is the ARN of the approval queue, so that one stack's buttons appear on no other's request.
	ButtonQueue = "approvalQueue"
	// ButtonRequest is the case and the hash of its plan.
	ButtonRequest = "approvalRequest"
)
