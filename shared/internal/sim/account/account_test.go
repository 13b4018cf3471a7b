package account_test

import (
	"errors"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/elbapi"
	"github.com/burstguard/burstguard/shared/internal/aws/kmsapi"
	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/prices"
	"github.com/burstguard/burstguard/shared/internal/aws/ssmapi"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaapi"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/store/audit"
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
	api clients
}

// clients are burstguard's own, under one role.
type clients struct {
	EC2       ec2api.Client
	Groups    asgapi.Client
	Alarms    alarms.Client
	Metrics   metrics.Reader
	Assets    assets.Client
	Prices    prices.Client
	SSM       ssmapi.Client
	Balancers elbapi.API
	KMS       kmsapi.API
	Logs      audit.API
	Quotas    quotaapi.API
}

func connectTo(source connect.Source) clients {
	return clients{
		EC2: ec2api.New(source), Groups: asgapi.New(source), Alarms: alarms.New(source),
		Metrics: metrics.New(source, pace.Clock{}, pace.Shares{}), Assets: assets.New(source),
		Prices: prices.New(source), SSM: ssmapi.New(source), Balancers: elbapi.New(source).API,
		KMS: kmsapi.New(source).API, Logs: audit.NewTrail(source, account.Stack).API, Quotas: quotaapi.New(source).API,
	}
}

func (f fixture) as(role settings.Function) clients { return connectTo(f.AWS(role)) }

func open(t *testing.T, text string) fixture {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("duration: 30d\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	a := account.New(s, 1)
	a.Grant(s.Settings)
	a.SetPolicy(root, []settings.Statement{{Actions: []string{"*"}, Resources: []string{"*"}}})
	return fixture{a, connectTo(a.AWS(root))}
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
