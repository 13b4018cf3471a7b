package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/prices"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// platformWords are the choices of --platform, with EC2's names for them.
var platformWords = map[string]resource.Platform{
	"linux":                  resource.Linux,
	"rhel":                   "Red Hat Enterprise Linux",
	"rhel-byol":              resource.RedHatBYOL,
	"suse":                   "SUSE Linux",
	"windows":                resource.Windows,
	"windows-byol":           resource.WindowsBYOL,
	"windows-sql-web":        "Windows with SQL Server Web",
	"windows-sql-standard":   "Windows with SQL Server Standard",
	"windows-sql-enterprise": "Windows with SQL Server Enterprise",
}

func (f *backtestFlags) registerPrices(cmd *cobra.Command) {
	flags := cmd.Flags()
	choiceFlag(cmd, &f.platform, "platform", "operating system and licence, if not Linux",
		slices.Sorted(maps.Keys(platformWords))...)
	flags.StringVar(&f.Region, "region", "", "AWS region; without --live-prices, us-east-1's prices stand in")
	flags.Float64Var((*float64)(&f.Hourly), "hourly-usd", 0,
		"what you pay for --type; other types keep their proportion")
	flags.BoolVar(&f.livePrices, "live-prices", false, "read prices from the Price List, which needs credentials")
	flags.StringVar(&f.profile, "profile", "", "with --live-prices, the AWS profile")
}

func (f *backtestFlags) setUpPrices(ctx context.Context, a *app) error {
	const mostHourly = 10_000
	f.Platform = platformWords[f.platform]
	switch {
	case f.given("region") && !regionName.MatchString(f.Region):
		return badInput("--region: %.40q is not a region, such as eu-west-1", f.Region)
	case f.given("hourly-usd") && !(f.Hourly > 0 && f.Hourly < mostHourly):
		return badInput("--hourly-usd is %g; give the price of one hour in US dollars, as in 0.107", float64(f.Hourly))
	case f.Database != nil && f.given("platform"):
		return badInput("--platform is for EC2; a database has --engine")
	case f.Database != nil && f.livePrices:
		return badInput("--live-prices is for EC2; give a database's price with --hourly-usd")
	}
	if f.livePrices {
		if err := f.readLivePrices(ctx, a); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			f.warn(a, fmt.Sprintf("the Price List cannot be read, so built-in us-east-1 prices stand in: %s", cause))
		}
	}
	f.warn(a, f.StandIns()...)
	f.warn(a, f.UnappliedCommitments()...)
	return nil
}

func (f *backtestFlags) readLivePrices(ctx context.Context, a *app) error {
	options := connect.Options{Profile: f.profile, Region: f.Region}
	conn, err := a.connect(ctx, awsFlags{Options: options, stack: settings.DefaultName})
	if err != nil {
		return err
	}
	f.Region = cmp.Or(f.Region, conn.stack.Region)
	live, err := prices.New(conn.aws).Read(ctx, f.Region, cmp.Or(f.Platform, resource.Linux))
	if err == nil {
		f.Live = &live
	}
	return err
}
