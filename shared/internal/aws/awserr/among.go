package awserr

import (
	"strings"

	"github.com/aws/smithy-go"
)

// Among finds the first failed call in a tree of joined errors whose Action has the prefix, or returns nil.
func Among(err error, prefix string) error {
	switch e := err.(type) { //nolint:errorlint // errors.As would stop at the first call, whichever it was
	case *smithy.OperationError:
		if strings.HasPrefix(Action(e), prefix) {
			return e
		}
	case interface{ Unwrap() error }:
		return Among(e.Unwrap(), prefix)
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			if found := Among(part, prefix); found != nil {
				return found
			}
		}
	}
	return nil
}
