package account

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
)

// The error codes that several calls share.
const (
	codeInvalidValue       = "InvalidParameterValue"
	codeInvalidCombination = "InvalidParameterCombination"
	codeMissingParameter   = "MissingParameter"
	codeInstanceState      = "IncorrectInstanceState"
	codeUnsupported        = "UnsupportedOperation"
	codeValidation         = "ValidationError"
	// codeNotModelled is the simulator's own, for a request that AWS might accept.
	codeNotModelled = "NotSimulated"
)

func refuse(code, format string, args ...any) error {
	return &smithy.GenericAPIError{Code: code, Message: fmt.Sprintf(format, args...), Fault: smithy.FaultClient}
}

func notModelled(what string) error {
	return refuse(codeNotModelled, "the simulator does not model %s", what)
}

var serverFaults = []string{
	"InsufficientInstanceCapacity", "InsufficientVolumeCapacity", "InternalError", "InternalFailure",
	"InternalServerError", "InternalServiceError", "RequestLimitExceeded", "ServiceUnavailable", "Unavailable",
}

func injected(code string) error {
	err := &smithy.GenericAPIError{Code: code, Message: "a fault of the scenario", Fault: smithy.FaultClient}
	if slices.Contains(serverFaults, code) {
		err.Fault = smithy.FaultServer
	}
	return err
}

var services = map[string]struct{ id, denied string }{
	"ec2":        {"EC2", "UnauthorizedOperation"},
	"cloudwatch": {"CloudWatch", "AccessDenied"},
	"dynamodb":   {"DynamoDB", "AccessDeniedException"},
	"events":     {"EventBridge", "AccessDeniedException"},
	"pricing":    {"Pricing", "AccessDeniedException"},
	"states":     {"SFN", "AccessDeniedException"},
	"sns":        {"SNS", "AuthorizationError"},
	"sqs":        {"SQS", "AccessDenied"},

	"autoscaling":          {"Auto Scaling", "AccessDenied"},
	"elasticloadbalancing": {"Elastic Load Balancing v2", "AccessDenied"},
	"ce":                   {"Cost Explorer", "AccessDeniedException"},
	"savingsplans":         {"savingsplans", "AccessDeniedException"},
	"organizations":        {"Organizations", "AccessDeniedException"},
	"cloudformation":       {"CloudFormation", "AccessDenied"},
	"imagebuilder":         {"imagebuilder", "AccessDeniedException"},
	"rbin":                 {"rbin", "AccessDeniedException"},
	"route53":              {"Route 53", "AccessDenied"},
	"iam":                  {"IAM", "AccessDenied"},
	"kms":                  {"KMS", "AccessDeniedException"},
	"logs":                 {"CloudWatch Logs", "AccessDeniedException"},
	"servicequotas":        {"Service Quotas", "AccessDeniedException"},
	"ssm":                  {"SSM", "AccessDeniedException"},
}

// asSDKError wraps an API error as the SDK does, so that only errors.As finds it.
func asSDKError(action string, err error) error {
	if _, ok := errors.AsType[smithy.APIError](err); !ok {
		return err
	}
	name, operation, _ := strings.Cut(action, ":")
	return &smithy.OperationError{ServiceID: services[name].id, OperationName: operation, Err: err}
}
