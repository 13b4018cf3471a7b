package account_test

import (
	"errors"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

const (
	web  = "i-00000001"
	disk = "vol-00000001"
	// root is a role that may do anything.
	root settings.Function = "root"
)

type fixture struct {
	*account.Account
	api cloud.Clients
}

func open(t *testing.T, text string) fixture {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("duration: 30d\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	a := account.New(s, 1)
	a.Grant(s.Settings)
	a.SetPolicy(root, []settings.Statement{{Actions: []string{"*"}, Resources: []string{"*"}}})
	return fixture{a, a.Clients(root)}
}

func (f fixture) wait(d time.Duration) { f.AdvanceTo(f.Now().Add(d)) }

// code is a call's error code, or empty.
func code[T any](_ T, err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
