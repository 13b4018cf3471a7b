package cli

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/internal/tool/survey"
	"github.com/burstguard/burstguard/shared/settings"
)

var badCredentialCodes = []string{
	"ExpiredToken", "ExpiredTokenException", "RequestExpired", "InvalidClientTokenId", "UnrecognizedClientException",
	"SignatureDoesNotMatch", "InvalidSignatureException", "AuthFailure",
}

// noStackError says in one line that a stack is not deployed.
type noStackError struct{ stack settings.Stack }

func (e noStackError) Error() string {
	return fmt.Sprintf("account %s has no stack %q in %s: deploy it, or check --stack, --region and --profile",
		e.stack.Account, e.stack.Name, e.stack.Region)
}

// nameCause puts the cause and its remedy above an error that the user can fix. Other errors pass unchanged.
func nameCause(err error, stack settings.Stack) error {
	refusal, refused := errors.AsType[smithy.APIError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case admin.Missing(err):
		return fmt.Errorf("%w\n%w", noStackError{stack}, err)
	case refused && slices.Contains(badCredentialCodes, refusal.ErrorCode()):
		return fmt.Errorf("AWS does not accept these credentials, which are wrong or have expired: "+
			"log in again, or check --profile, and that the account has enabled the region\n%w", err)
	case survey.MissingRight(err) != "":
		return fmt.Errorf("these credentials lack a right that the command needs, %s; "+
			"docs/reference/rights.md lists them\n%w", survey.MissingRight(err), err)
	case awserr.Classify(err) == awserr.Denied:
		return fmt.Errorf("these credentials lack a right that the command needs; "+
			"docs/reference/rights.md lists them\n%w", err)
	case unreachable:
		return fmt.Errorf("AWS could not be reached: check the network, --region and AWS_ENDPOINT_URL\n%w", err)
	}
	return err
}
