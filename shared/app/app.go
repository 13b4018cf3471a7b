// Package app wires each of burstguard's handlers to AWS, its settings and its log.
//
// A handler that cannot be set up, for want of its environment or settings, fails every invocation with the cause,
// which reaches the function's error metric and the dead-letter queue.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/burstguard/burstguard/shared/internal/connect"
	"github.com/burstguard/burstguard/shared/internal/handler"
	"github.com/burstguard/burstguard/shared/internal/version"
	"github.com/burstguard/burstguard/shared/settings"
)

// Triage returns the handler that turns alarms and commands into cases.
func Triage() lambda.Handler { return wire(settings.TriageFunction, os.Stdout) }

// Patrol returns the handler that keeps alarms right and wakes the cases that are due.
func Patrol() lambda.Handler { return wire(settings.PatrolFunction, os.Stdout) }

// Instance returns the handler that takes one step of a case on an instance.
func Instance() lambda.Handler { return wire(settings.InstanceFunction, os.Stdout) }

// Volume returns the handler that takes one step of a case on a volume.
func Volume() lambda.Handler { return wire(settings.VolumeFunction, os.Stdout) }

// Group returns the handler that takes one step of a case on an Auto Scaling group.
func Group() lambda.Handler { return wire(settings.GroupFunction, os.Stdout) }

// Quota returns the handler that takes one step of a request for more quota.
func Quota() lambda.Handler { return wire(settings.QuotaFunction, os.Stdout) }

// Sweep returns the handler that finds zombies, marks them and opens a case for each that is due.
func Sweep() lambda.Handler { return wire(settings.SweepFunction, os.Stdout) }

// Cleanup returns the handler that takes one step of a deletion.
func Cleanup() lambda.Handler { return wire(settings.CleanupFunction, os.Stdout) }

// Spot returns the handler that answers Spot notices, and takes the later steps of their cases.
func Spot() lambda.Handler { return wire(settings.SpotFunction, os.Stdout) }

// rawHandler hands payloads over undecoded, since one function takes several kinds.
type rawHandler handler.Handler

func (h rawHandler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	return h(ctx, payload)
}

func wire(function settings.Function, logTo io.Writer) lambda.Handler {
	log := newLogger(logTo).With("function", function, "version", version.String())
	restoreCollector()
	deps, err := dependencies(log)
	if err != nil {
		err = fmt.Errorf("starting %s: %w", function, err)
		log.Error("cannot start", "error", err)
		return rawHandler(func(context.Context, []byte) ([]byte, error) { return nil, err })
	}
	return rawHandler(handler.New(function, deps))
}

// restoreCollector goes back to Go's own pace after the first collection, so that a large sweep stays small.
func restoreCollector() {
	if os.Getenv("GOGC") == settings.StartingGOGC {
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, 100)
	}
}

func dependencies(log *slog.Logger) (handler.Deps, error) {
	stack, err := stackFromEnvironment()
	if err != nil {
		return handler.Deps{}, err
	}
	bundled, err := bundledSettings()
	if err != nil {
		return handler.Deps{}, err
	}
	cfg, err := connect.Config(context.Background(), connect.Options{Region: stack.Region})
	if err != nil {
		return handler.Deps{}, err
	}
	return handler.Deps{
		Settings: bundled,
		Stack:    stack,
		Clients:  connect.Clients(cfg),
		Store:    connect.Store(cfg, stack),
		Now:      func() time.Time { return time.Now().UTC() },
		Sleep:    sleep,
		Log:      log,
		Version:  version.String(),

		Installation: os.Getenv(settings.EnvInstallation),
	}, nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func stackFromEnvironment() (settings.Stack, error) {
	var missing []error
	require := func(name string) string {
		value := os.Getenv(name)
		if value == "" {
			missing = append(missing, fmt.Errorf("the environment variable %s is not set", name))
		}
		return value
	}
	stack := settings.Stack{
		Name:      require(settings.EnvName),
		Partition: require(settings.EnvPartition),
		Region:    require("AWS_REGION"),
		Account:   require(settings.EnvAccount),
	}
	return stack, errors.Join(missing...)
}

// bundledSettings has no defaults to fall back on: they would drop the deployment's freezes and limits in silence.
func bundledSettings() (*settings.Settings, error) {
	bundle := os.Getenv("LAMBDA_TASK_ROOT")
	if bundle == "" {
		executable, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("finding the bundle: %w", err)
		}
		bundle = filepath.Dir(executable)
	}
	return settings.Load(filepath.Join(bundle, settings.FileName))
}
