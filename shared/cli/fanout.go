package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/connect"
	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/internal/survey"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	allRegions = "all"
	// firstRegion is asked for the list of regions when the configuration names none.
	firstRegion = "us-east-1"
	// loginsAtOnce is low because a login may run a credential process.
	loginsAtOnce = 8
	// stacksAtOnce is high so that a few silent stacks do not hold up a pause of the rest.
	stacksAtOnce = 64
)

var (
	accountNumber = regexp.MustCompile(`^\d{12}$`)
	roleName      = regexp.MustCompile(`^([\w+=,.@-]+/)*[\w+=,.@-]{1,64}$`)
)

// fan is the accounts and regions that one command spreads over.
type fan struct {
	*app
	awsFlags
	profiles, accounts, regions []string
	role, externalID            string

	mu      sync.Mutex
	claimed map[place]bool
}

// fanOut adds the flags for many accounts and regions to a command that is already online. With any of them, run
// takes the place of the command's own.
func (a *app) fanOut(cmd *cobra.Command, run func(context.Context, *fan) error) *cobra.Command {
	f, flags, single := &fan{app: a, claimed: map[place]bool{}}, cmd.Flags(), cmd.RunE
	flags.StringSliceVar(&f.regions, "regions", nil, "a `list` of regions, or all for those that each account has enabled")
	flags.StringSliceVar(&f.profiles, "profiles", nil, "a `list` of AWS profiles, one for each account")
	flags.StringSliceVar(&f.accounts, "accounts", nil, "a `list` of account numbers in which to assume --role")
	flags.StringVar(&f.role, "role", "", "`name` of the role to assume in each of --accounts")
	flags.StringVar(&f.externalID, "external-id", "", "external id that the role asks for")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.ContainsFunc([]string{"regions", "profiles", "accounts", "role", "external-id"}, flags.Changed) {
			return single(cmd, args)
		}
		f.awsFlags = awsFlags{Options: connect.Options{Profile: flagText(cmd, "profile"), Region: flagText(cmd, "region")}, stack: flagText(cmd, "stack")}
		// An empty list is usually an unset shell variable, and must not quietly mean the default account.
		for _, list := range []struct {
			name  string
			items *[]string
		}{{"regions", &f.regions}, {"profiles", &f.profiles}, {"accounts", &f.accounts}} {
			if *list.items = distinct(*list.items); flags.Changed(list.name) && len(*list.items) == 0 {
				return badInput("--%s is empty", list.name)
			}
		}
		if err := cmp.Or(f.check(), f.checkLists()); err != nil {
			return err
		}
		a.stderr = &lockedWriter{to: a.stderr}
		return run(cmd.Context(), f)
	}
	return cmd
}

func flagText(cmd *cobra.Command, name string) string { return cmd.Flags().Lookup(name).Value.String() }

func distinct(items []string) (kept []string) {
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (f *fan) everywhere() bool { return slices.Equal(f.regions, []string{allRegions}) }

func (f *fan) checkLists() error {
	switch {
	case len(f.profiles) > 0 && f.Profile != "":
		return badInput("give --profile or --profiles, not both")
	case len(f.profiles) > 0 && len(f.accounts) > 0:
		return badInput("give --profiles or --accounts, not both; --profile says who assumes the role")
	case (len(f.accounts) > 0) != (f.role != ""):
		return badInput("--accounts and --role need each other")
	case f.role == "" && f.externalID != "":
		return badInput("--external-id needs --accounts and --role")
	case f.role != "" && !roleName.MatchString(f.role):
		return badInput("--role: %q is not a role's name; leave out the ARN up to role/", f.role)
	case len(f.regions) > 0 && f.Region != "" && !f.everywhere():
		return badInput("give --region or a list of --regions, not both")
	}
	for _, account := range f.accounts {
		if !accountNumber.MatchString(account) {
			return badInput("--accounts: %q is not an account number, which has 12 digits", account)
		}
	}
	for _, region := range f.regions {
		if !f.everywhere() && !regionName.MatchString(region) {
			return badInput("--regions: %q is not a region; give a list such as us-east-1,eu-west-1, or all by itself", region)
		}
	}
	return nil
}

// place is as much as is known of where something was tried.
type place struct {
	Profile string `json:"profile,omitempty"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
}

func (p place) String() string {
	var parts []string
	if p.Profile != "" {
		parts = append(parts, "profile "+p.Profile)
	}
	if p.Account != "" {
		parts = append(parts, "account "+p.Account)
	}
	if p.Region != "" {
		parts = append(parts, p.Region)
	}
	return cmp.Or(strings.Join(parts, ", "), "the default account")
}

// outcome is what came of one place. It has no connection if its account could not be opened.
type outcome[T any] struct {
	place
	conn  *connection
	value T
	err   error
}

type outcomes[T any] []outcome[T]

func (all outcomes[T]) values() []T {
	values := []T{}
	for _, one := range all {
		if one.err == nil {
			values = append(values, one.value)
		}
	}
	return values
}

// err names every place that failed. It wraps none of their errors, so that the exit code is 1 whatever they were.
func (all outcomes[T]) err() error {
	var lines []string
	for _, one := range all {
		if one.err != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", one.place, strings.ReplaceAll(one.err.Error(), "\n", "\n  ")))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed\n%s", len(lines), report.Count(len(all), "place"), strings.Join(lines, "\n"))
}

// turns bounds how many functions run at once.
type turns chan struct{}

func (t turns) take(do func()) {
	t <- struct{}{}
	defer func() { <-t }()
	do()
}

// visit calls do in every region of every account, and returns the outcomes in the order of the flags. No account
// waits for another to be opened.
func visit[T any](ctx context.Context, f *fan, atOnce int, do func(context.Context, *connection) (T, error)) outcomes[T] {
	sources, logins, visits := f.sources(), make(turns, loginsAtOnce), make(turns, atOnce)
	byAccount := make([]outcomes[T], len(sources))
	var running sync.WaitGroup
	for i, source := range sources {
		running.Go(func() {
			var conn *connection
			var regions []string
			var err error
			if logins.take(func() { conn, regions, err = f.open(ctx, &source) }); err != nil {
				byAccount[i] = outcomes[T]{{place: source, err: err}}
				return
			}
			byAccount[i] = make(outcomes[T], len(regions))
			for j, region := range regions {
				one := &byAccount[i][j]
				one.place = place{source.Profile, source.Account, region}
				running.Go(func() {
					visits.take(func() {
						one.conn = conn.in(region)
						one.value, one.err = do(ctx, one.conn)
						one.err = nameCause(one.err, one.conn.stack)
					})
				})
			}
		})
	}
	running.Wait()
	if f.everywhere() {
		for i := range byAccount {
			byAccount[i] = byAccount[i].withStacks(f.stack)
		}
	}
	return slices.Concat(byAccount...)
}

// withStacks drops the regions of one account that have no stack, which is a failure only if that is all of them.
func (all outcomes[T]) withStacks(stack string) outcomes[T] {
	kept := slices.DeleteFunc(slices.Clone(all), func(one outcome[T]) bool { return hasCode(one.err, noStackCodes) })
	if len(kept) > 0 || len(all) == 0 {
		return kept
	}
	return outcomes[T]{{place: place{Profile: all[0].Profile, Account: all[0].Account}, err: fmt.Errorf("no region has a stack %q: deploy it, or check --stack", stack)}}
}

func (f *fan) sources() []place {
	var sources []place
	for _, profile := range f.profiles {
		sources = append(sources, place{Profile: profile})
	}
	for _, account := range f.accounts {
		sources = append(sources, place{Account: account})
	}
	if len(sources) == 0 {
		return []place{{Profile: f.Profile}}
	}
	return sources
}

// open logs in to one account, fills in its number, and lists the regions to visit there.
func (f *fan) open(ctx context.Context, source *place) (*connection, []string, error) {
	doors := f.regions
	if len(doors) == 0 || f.everywhere() {
		doors = []string{f.Region}
	}
	conn, err := f.login(ctx, *source, doors[0])
	if _, unconfigured := errors.AsType[inputError](err); unconfigured && f.everywhere() {
		doors = append(doors, firstRegion)
	}
	// A region that is down or not enabled must not hide the others.
	for _, region := range doors[1:] {
		if err != nil {
			conn, err = f.login(ctx, *source, region)
		}
	}
	if err != nil {
		return nil, nil, nameCause(err, settings.Stack{})
	}
	source.Account = conn.stack.Account
	regions := f.regions
	if len(regions) == 0 {
		regions = []string{conn.stack.Region}
	} else if f.everywhere() {
		regions, err = survey.Regions(ctx, conn.config)
	}
	return conn, f.claim(*source, regions), nameCause(err, conn.stack)
}

func (f *fan) login(ctx context.Context, source place, region string) (*connection, error) {
	flags := f.awsFlags
	flags.Profile, flags.Region = cmp.Or(source.Profile, f.Profile), region
	conn, err := f.connect(ctx, flags)
	if err != nil || f.role == "" {
		return conn, err
	}
	return conn.assume(ctx, source.Account, f.role, f.externalID)
}

// claim keeps two profiles of one account from visiting a region twice.
func (f *fan) claim(source place, regions []string) (fresh []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, region := range regions {
		if key := (place{Account: source.Account, Region: region}); !f.claimed[key] {
			f.claimed[key], fresh = true, append(fresh, region)
		}
	}
	if len(fresh) < len(regions) {
		f.warn("%s: another profile leads to the same account, which is visited once", source)
	}
	return fresh
}

// stackList is the JSON of a command that read many stacks.
type stackList[T any] struct {
	Stacks []T       `json:"stacks"`
	Failed []failure `json:"failed"`
}

type failure struct {
	place
	Error string `json:"error"`
}

// emitStacks prints the stacks that answered, and then fails if any did not.
func emitStacks[T any](a *app, asJSON bool, all outcomes[T], text func(T, *report.Printer)) error {
	list := stackList[T]{Stacks: all.values(), Failed: []failure{}}
	for _, one := range all {
		if one.err != nil {
			list.Failed = append(list.Failed, failure{one.place, one.err.Error()})
		}
	}
	return errors.Join(all.err(), emit(a, asJSON, list, func(p *report.Printer) {
		for _, stack := range list.Stacks {
			text(stack, p)
		}
	}))
}

// lockedWriter keeps the lines of places that are visited at once apart.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(text)
}
