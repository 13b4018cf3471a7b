package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/shared/settings"
)

var topicARN = regexp.MustCompile(`^arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+$`)

// readContext returns the ARNs of alarm topics apart, since they can only be imported once there is a stack.
func readContext(app awscdk.App) (props burstguard.Props, alarmTopics []string, err error) {
	context := contextReader{app: app}
	props = burstguard.Props{
		Name:         cmp.Or(context.text("name"), settings.DefaultName),
		Binaries:     context.text("binaries"),
		NoticeEmails: context.list("notice_emails"),
		UrgentEmails: context.list("urgent_emails"),
	}
	path, alarmTopics := context.text("settings"), context.list("alarm_topics")
	if context.err != nil {
		return props, nil, context.err
	}
	for _, topic := range alarmTopics {
		if !topicARN.MatchString(topic) {
			return props, nil, fmt.Errorf("context key alarm_topics: %q is not the ARN of a standard SNS topic", topic)
		}
	}
	if props.Settings, err = loadSettings(path); err != nil {
		return props, nil, err
	}
	return props, alarmTopics, props.Validate()
}

// loadSettings needs a file only if one was named.
func loadSettings(path string) (*settings.Settings, error) {
	if path != "" {
		return settings.Load(path)
	}
	if _, err := os.Stat(settings.FileName); errors.Is(err, fs.ErrNotExist) {
		return settings.Default(), nil
	}
	return settings.Load(settings.FileName)
}

// contextReader reads context keys and collects what is wrong with them.
type contextReader struct {
	app awscdk.App
	err error
}

func (c *contextReader) text(key string) string {
	value := c.app.Node().TryGetContext(&key)
	text, ok := value.(string)
	if !ok && value != nil {
		c.err = errors.Join(c.err, fmt.Errorf("context key %s is %v: give a string, with commas between several values", key, value))
	}
	return text
}

func (c *contextReader) list(key string) []string {
	values := strings.Fields(strings.ReplaceAll(c.text(key), ",", " "))
	slices.Sort(values)
	return slices.Compact(values)
}
