// Package cover reads an account's commitments and counts what shares them, so that a change can be given its true
// price. With no commitments it counts nothing.
package cover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/costapi"
	"github.com/burstguard/burstguard/shared/internal/aws/orgsapi"
	"github.com/burstguard/burstguard/shared/internal/aws/plansapi"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// A plan may rest on commitments as old as planLife and a count as old as countLife. A guard wants both newer.
	planLife  = 6 * time.Hour
	countLife = time.Hour
	guardLife = 5 * time.Minute

	othersUnseen = "the account is in an organisation, and cannot see what the others bought; " +
		"say what covers it under commitments in the settings, or set commitments.none_shared"
	databasePlan = "a Database Savings Plan may cover it"
)

// Reader implements observe.Commitments.
type Reader struct {
	account *observe.Account
	plans   plansapi.Client
	costs   costapi.Client
	orgs    orgsapi.Client

	reserved  readings[[]commitment.Reservation]
	bought    readings[[]commitment.SavingsPlan]
	rates     readings[commitment.Rates]
	coverage  readings[commitment.Coverage]
	sharing   readings[bool]
	counts    readings[count]
	outlook   *commitment.Outlook
	outlookOf string
}

// Connect has an account price changes under its commitments.
func Connect(a *observe.Account) {
	a.Commitments = &Reader{
		account: a, plans: plansapi.New(a.AWS), costs: costapi.New(a.AWS), orgs: orgsapi.New(a.AWS),
	}
}

// count is what a pool runs, with the moves that had begun taken as made.
type count struct {
	Uses      []commitment.Use `json:"uses"`
	Resting   []commitment.Use `json:"resting,omitempty"`
	MovesMade int              `json:"moves_made,omitempty"`
}

// Quote implements observe.Commitments. Only the ledger can make it fail: what AWS will not tell is unknown.
func (r *Reader) Quote(ctx context.Context, source observe.PoolSource, of observe.Priced) (*commitment.Quote, error) {
	pool, readAt, unknown := r.commitments(ctx, source, of)
	if unknown != "" {
		return commitment.UnknownQuote(unknown, of.Uses...), nil
	}
	if len(pool.Reservations)+len(pool.Plans)+len(pool.Protected) == 0 &&
		len(pool.Coverage.Reserved)+len(pool.Coverage.Planned) == 0 {
		return nil, nil
	}
	fleet := of.Fleet
	if fleet == nil {
		var err error
		if fleet, err = r.account.Ledger.Fleet(ctx); err != nil {
			return nil, err
		}
	}
	running := r.running(ctx, source, of, fleet)
	pool.Running, pool.Resting = running.Value.Uses, running.Value.Resting
	counted := !of.Off && !of.StartedAt.After(running.At)
	if !counted { // it was resting itself, and the quote adds it
		pool.Resting = commitment.Tally(slices.Concat(pool.Resting, commitment.Move{From: of.Uses}.Uses()))
	}
	if unknown = cmp.Or(running.Err, r.addRates(ctx, &pool, of.Uses)); unknown != "" {
		return commitment.UnknownQuote(unknown, of.Uses...), nil
	}
	// A batch of plans shares one outlook, until a case opens or anything is read again.
	now, ahead := r.account.Now(), append(fleet.MovesAhead(of.ID), r.account.Assumed.Without(of.ID)...)
	ahead = slices.DeleteFunc(ahead, func(u commitment.Use) bool { return u.IsDatabase() != source.Databases })
	key := fmt.Sprint(source.Market, readAt, running.At, running.Value.MovesMade, ahead, now.Truncate(guardLife),
		of.Uses[0].Platform, of.Uses[0].Tenancy, pool.Resting)
	if key != r.outlookOf {
		r.outlook, r.outlookOf = commitment.NewOutlook(pool, ahead, now), key
	}
	return r.outlook.Quote(of.Count, counted, of.Uses...), nil
}

// commitments gathers all that may cover a pool, and when each part was read. Unknown says why that cannot be done.
func (r *Reader) commitments(
	ctx context.Context, source observe.PoolSource, of observe.Priced,
) (pool commitment.Pool, readAt []time.Time, unknown string) {
	a, declared, life := r.account, r.account.Settings.Commitments, planLife
	if of.Fleet != nil {
		life = guardLife
	}
	service := costapi.EC2
	if source.Databases {
		service = costapi.RDS
	}
	reserved := r.reserved.get(ctx, a, poolName(source)+"/reservations", life, source.Reservations)
	bought := r.bought.get(ctx, a, "plans", life, func(ctx context.Context) ([]commitment.SavingsPlan, error) {
		return r.plans.Plans(ctx, a.Stack.Region)
	})
	var coverage reading[commitment.Coverage]
	if declared.CostExplorer {
		scope := costapi.Scope{Service: service, Account: a.Stack.Account, Region: a.Stack.Region}
		read := func(ctx context.Context) (commitment.Coverage, error) { return r.costs.Coverage(ctx, scope, a.Now()) }
		coverage = r.coverage.get(ctx, a, poolName(source)+"/coverage", resource.Day, read)
	}
	if unknown = cmp.Or(reserved.Err, bought.Err, coverage.Err); unknown != "" {
		return pool, nil, unknown
	}
	if doubt := declared.Doubt(a.Now()); doubt != "" || !declared.TellOfOthers() {
		switch sharing := r.sharing.get(ctx, a, "organization", resource.Day, r.orgs.InOrganization); {
		case sharing.Err != "":
			return pool, nil, sharing.Err
		case sharing.Value:
			return pool, nil, cmp.Or(doubt, othersUnseen)
		}
	}
	pool = commitment.Pool{
		Reservations: slices.Concat(reserved.Value, declaredReservations(declared.Reservations, source.Databases)),
		Coverage:     coverage.Value, List: source.List, Units: source.Units,
	}
	for _, family := range declared.ProtectedFamilies {
		if strings.HasPrefix(family, "db.") == source.Databases {
			pool.Protected = append(pool.Protected, family)
		}
	}
	for _, plan := range slices.Concat(bought.Value, declaredPlans(declared.SavingsPlans)) {
		switch forDatabases := plan.Kind == commitment.DatabasePlan; {
		case !forDatabases && !source.Databases:
			pool.Plans = append(pool.Plans, plan)
		case forDatabases && source.Databases && commitment.InDatabasePlans(of.Uses[0].Type):
			unknown = databasePlan
		}
	}
	return pool, []time.Time{reserved.At, bought.At, coverage.At}, unknown
}

func poolName(source observe.PoolSource) string {
	if source.Databases {
		return "rds"
	}
	return "ec2"
}

// running counts the pool again once the count is old, or a move has begun or ended since.
func (r *Reader) running(
	ctx context.Context, source observe.PoolSource, of observe.Priced, fleet *casefile.Fleet,
) reading[count] {
	read := func(ctx context.Context) (count, error) {
		var moving []resource.ID
		var moved []commitment.Use
		for _, m := range fleet.Moves {
			if m.Begun && (m.Resource.Kind() == resource.KindDatabase) == source.Databases {
				moving, moved = append(moving, m.Resource), slices.Concat(moved, m.From, m.Uses())
			}
		}
		uses, resting, err := source.Running(ctx, moving)
		return count{commitment.Tally(append(uses, moved...)), commitment.Tally(resting), fleet.MovesMade}, err
	}
	name, life := poolName(source)+"/running", countLife
	if of.Fleet != nil {
		life = guardLife
	}
	found := r.counts.getWithin(ctx, r.account, name, life, countTimeout, read)
	if found.Err == "" && found.Value.MovesMade != fleet.MovesMade {
		found = r.counts.getWithin(ctx, r.account, name, 0, countTimeout, read)
	}
	if found.Err == "" && of.Fleet != nil && found.Value.MovesMade != fleet.MovesMade {
		found.Err = "what is running could not be counted since the last change"
	}
	return found
}

// addRates gives each plan that the account bought its rates on the platforms in use. It returns why it could not.
func (r *Reader) addRates(ctx context.Context, pool *commitment.Pool, priced []commitment.Use) (unknown string) {
	if len(pool.Plans) == 0 {
		return ""
	}
	var inUse []commitment.Usage
	for _, use := range slices.Concat(priced, pool.Running, pool.Resting) {
		on := commitment.Usage{Platform: use.Platform, Tenancy: use.Tenancy}
		if on.Platform.Operation() != "" && !slices.Contains(inUse, on) {
			inUse = append(inUse, on)
		}
	}
	for i, plan := range pool.Plans {
		if plan.ID == "" {
			continue
		}
		pool.Plans[i].Rates = map[commitment.Usage]commitment.Rates{}
		for _, on := range inUse {
			name := strings.Join([]string{"rates", plan.ID, on.Platform.Operation(), on.Tenancy}, "/")
			rates := r.rates.get(ctx, r.account, name, observe.PriceLife,
				func(ctx context.Context) (commitment.Rates, error) {
					return r.plans.Rates(ctx, plan.ID, r.account.Stack.Region, on)
				})
			if rates.Err != "" {
				return rates.Err
			}
			pool.Plans[i].Rates[on] = rates.Value
		}
	}
	return ""
}
