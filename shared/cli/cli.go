// Package cli is the burstguard command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// The exit codes.
const (
	exitOK       = 0
	exitFailure  = 1
	exitBadInput = 2
)

// mostNamed is how many resources a sentence lists before it counts the rest.
const mostNamed = 5

// Main runs the command that the process's arguments name and returns its exit code: 0 on success, 1 on a failure
// and 2 on bad input.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process, even while it reads its input
	a := &app{
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, connect: connectToAWS,
		interactive: isTerminal(os.Stdin) && isTerminal(os.Stderr),
		colour:      isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
	return a.run(ctx, os.Args[1:])
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// app holds the terminal and the way to AWS, so that tests can replace both.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// interactive means that a person can be asked a question.
	interactive, colour bool
	connect             func(context.Context, awsFlags) (*connection, error)

	out *report.Printer
	// interrupted is closed by Ctrl-C.
	interrupted <-chan struct{}
}

// inputError is a fault in what the user gave, as opposed to a failure to act on it.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func badInput(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

func (a *app) run(ctx context.Context, args []string) int {
	a.out = report.New(a.stdout, a.colour)
	a.out.FitTerminal()
	a.interrupted = ctx.Done()
	root := a.root()
	parsed := false // whether cobra accepted the flags and arguments
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = a.out.Err()
	}
	if err == nil {
		return exitOK
	}
	message := "burstguard: " + strings.TrimSpace(err.Error())
	if ctx.Err() != nil && cancellation.MatchString(err.Error()) {
		a.tellInterrupt(cmd.Name(), err)
		return exitFailure
	}
	_, inFile := errors.AsType[*textfile.Error](err)
	if inFile {
		message = report.Line(message) // it quotes the file
	}
	report.New(a.stderr, false).Verbatim(0, message)
	if !parsed {
		a.tell("See '%s --help'.", cmd.CommandPath())
	}
	if _, inArgs := errors.AsType[inputError](err); inFile || inArgs || !parsed {
		return exitBadInput
	}
	return exitFailure
}

// tell writes one line to stderr. It is not wrapped, so that it can be searched for.
func tell(stderr io.Writer, format string, args ...any) {
	fmt.Fprintln(stderr, report.Line(fmt.Sprintf(format, args...)))
}

func (a *app) tell(format string, args ...any) { tell(a.stderr, format, args...) }

func (a *app) warn(format string, args ...any) { a.tell("warning: "+format, args...) }

// emit prints a command's result as JSON, or else as text.
func emit[T any](a *app, asJSON bool, value T, text func(*report.Printer)) error {
	if asJSON {
		return report.JSON(a.out, value)
	}
	text(a.out)
	return nil
}

// filter returns a copy of items with only those that are wanted.
func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
