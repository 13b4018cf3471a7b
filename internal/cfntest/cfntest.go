// Package cfntest reads a synthesized CloudFormation template as it would stand once deployed, for tests.
package cfntest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/settings"
)

// Resource is one resource, with the references in its properties resolved.
type Resource struct {
	LogicalID      string
	Type           string
	DeletionPolicy string
	Properties     json.RawMessage
	Metadata       struct {
		// AssetPath is relative to the cloud assembly, and set under the context key aws:cdk:enable-asset-metadata.
		AssetPath string `json:"aws:asset:path"`
	}
	// Name is the resource's own name, or its logical ID if CloudFormation would choose one.
	Name string
	ARN  string
}

// Template is a template's resources, in order of logical ID.
type Template []Resource

// OfType returns the resources of one type, such as AWS::SQS::Queue.
func (all Template) OfType(resourceType string) Template {
	return slices.DeleteFunc(slices.Clone(all), func(r Resource) bool { return r.Type != resourceType })
}

// naming says, by resource type, which property holds the name and how the ARN is formed.
var naming = map[string]struct{ property, service, format string }{
	"AWS::CloudWatch::Alarm":           {"AlarmName", "cloudwatch", "alarm:%s"},
	"AWS::DynamoDB::Table":             {"TableName", "dynamodb", "table/%s"},
	"AWS::Events::Rule":                {"Name", "events", "rule/%s"},
	"AWS::IAM::Role":                   {"RoleName", "iam", "role/%s"},
	"AWS::Lambda::Function":            {"FunctionName", "lambda", "function:%s"},
	"AWS::Logs::LogGroup":              {"LogGroupName", "logs", "log-group:%s:*"},
	"AWS::SNS::Topic":                  {"TopicName", "sns", "%s"},
	"AWS::SQS::Queue":                  {"QueueName", "sqs", "%s"},
	"AWS::StepFunctions::StateMachine": {"StateMachineName", "states", "stateMachine:%s"},
}

// Load reads the template at path as if it were deployed to the partition, region and account of stack.
func Load(path string, stack settings.Stack) (Template, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Resources map[string]Resource }
	if err := json.Unmarshal(content, &file); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	known := references{"AWS::Partition": stack.Partition, "AWS::Region": stack.Region, "AWS::AccountId": stack.Account}
	var template Template
	var properties []map[string]any
	for _, id := range slices.Sorted(maps.Keys(file.Resources)) {
		resource, decoded := file.Resources[id], map[string]any{}
		if err := json.Unmarshal(resource.Properties, &decoded); err != nil {
			return nil, fmt.Errorf("reading %s: %w", id, err)
		}
		resource.LogicalID, resource.Name = id, id
		if rule, ok := naming[resource.Type]; ok {
			if name, ok := decoded[rule.property].(string); ok {
				resource.Name = name
			}
			resource.ARN = stack.ARN(rule.service, fmt.Sprintf(rule.format, resource.Name))
			known[id], known[id+"."+rule.property], known[id+".Arn"] = resource.Name, resource.Name, resource.ARN
			if rule.service == "sns" { // Ref gives a topic's ARN
				known[id] = resource.ARN
			}
		}
		template, properties = append(template, resource), append(properties, decoded)
	}
	for i := range template {
		if template[i].Properties, err = json.Marshal(known.resolve(properties[i])); err != nil {
			return nil, err
		}
	}
	return template, nil
}

// references maps what Ref and Fn::GetAtt take to what they give.
type references map[string]string

// resolve replaces Ref, Fn::GetAtt and Fn::Join in decoded JSON. An unknown reference becomes an empty string.
func (r references) resolve(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = r.resolve(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = r.resolve(value[key])
		}
		if name, ok := value["Ref"].(string); ok {
			return r[name]
		}
		if args, ok := value["Fn::GetAtt"].([]any); ok {
			return r[join(args, ".")]
		}
		if args, ok := value["Fn::Join"].([]any); ok {
			return join(args[1].([]any), args[0].(string))
		}
	}
	return value
}

func join(values []any, separator string) string {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = fmt.Sprint(value)
	}
	return strings.Join(parts, separator)
}
