package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

// Scope is where a reservation applies.
type Scope string

// The scopes. Empty is the region.
const (
	ScopeRegion Scope = "region"
	ScopeZone   Scope = "zone"
)

// Reservation is Reserved Instances of EC2, or of RDS if its type is a DB instance class.
type Reservation struct {
	Type resource.TypeName `yaml:"type"`
	// Count is nil for one.
	Count *int  `yaml:"count"`
	Scope Scope `yaml:"scope"`
	// Zone is empty for us-east-1a, where everything runs.
	Zone     string            `yaml:"zone"`
	Platform resource.Platform `yaml:"platform"`
	Tenancy  Tenancy           `yaml:"tenancy"`
	// Convertible is only reported.
	Convertible bool `yaml:"convertible"`
	// Engine is empty for that of the family's first database.
	Engine  physics.Engine `yaml:"engine"`
	MultiAZ bool           `yaml:"multi_az"`
	Terms   `yaml:",inline"`
}

// Instances is how many are reserved.
func (r Reservation) Instances() int {
	if r.Count == nil {
		return 1
	}
	return *r.Count
}

// ForDatabases reports whether RDS sold it.
func (r Reservation) ForDatabases() bool { return strings.HasPrefix(string(r.Type), "db.") }

// EngineOf is the engine that a reservation of RDS is for. It is empty if nothing tells.
func (s *Scenario) EngineOf(r Reservation) physics.Engine {
	family := resource.DatabaseClass(r.Type).InstanceType().Family()
	inFamily := slices.IndexFunc(s.Databases, func(d Database) bool {
		return d.Class.InstanceType().Family() == family
	})
	if r.Engine == "" && inFamily >= 0 {
		return s.Databases[inFamily].Engine
	}
	return r.Engine
}

// PlanKind is the kind of a Savings Plan.
type PlanKind string

// The kinds. Empty is compute.
const (
	ComputePlan  PlanKind = "compute"
	InstancePlan PlanKind = "instance"
)

// SavingsPlan is a commitment to spend so much an hour, at the plan's rates.
type SavingsPlan struct {
	Kind   PlanKind     `yaml:"kind"`
	Hourly resource.USD `yaml:"hourly_usd"`
	Family string       `yaml:"family"`
	Terms  `yaml:",inline"`
}

// Terms are what reservations and Savings Plans have in common.
type Terms struct {
	// DiscountPct is off the On-Demand price, licences apart. Nil is 30.
	DiscountPct *float64 `yaml:"discount_pct"`
	Until       End      `yaml:"until"`
	// OtherAccount means that another account bought it, so this one cannot list it.
	OtherAccount bool `yaml:"other_account"`
}

// InOrganization reports whether the account shares its bill with others.
func (s *Scenario) InOrganization() bool {
	return s.Organization ||
		slices.ContainsFunc(s.Reservations, func(r Reservation) bool { return r.OtherAccount }) ||
		slices.ContainsFunc(s.SavingsPlans, func(p SavingsPlan) bool { return p.OtherAccount })
}

// Discount is a share, from 0 to 1.
func (t Terms) Discount() float64 {
	if t.DiscountPct == nil {
		return 0.3
	}
	return *t.DiscountPct / 100
}

// End is when a commitment ends: at a time, or so long after the start. The zero End is three years after it.
type End struct {
	At    time.Time
	After Duration
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *End) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if at, err := time.Parse(layout, string(text)); err == nil {
			*e = End{At: at.UTC()}
			return nil
		}
	}
	if err := e.After.UnmarshalText(text); err != nil || e.After <= 0 {
		return fmt.Errorf("%.40q is no end; write a time after the start, as 30d, or a date, as 2026-12-01", text)
	}
	return nil
}

// From is the time of the end, in a run with that start.
func (e End) From(start time.Time) time.Time {
	switch {
	case !e.At.IsZero():
		return e.At
	case e.After != 0:
		return start.Add(time.Duration(e.After))
	}
	return start.AddDate(3, 0, 0)
}

// maxCommitments bounds each list, since every entry meets every type in every hour.
const maxCommitments = 500

var zoneName = regexp.MustCompile(`^us-east-1[a-f]$`)

func (c *checker) commitments(s *Scenario) {
	c.between("discount_pct", s.DiscountPct, 0, 99)
	if len(s.Reservations) > maxCommitments {
		c.fail("reservations", "has %d entries, and the limit is %d; use count", len(s.Reservations), maxCommitments)
	}
	if len(s.SavingsPlans) > maxCommitments {
		c.fail("savings_plans", "has %d entries, and the limit is %d; use fewer", len(s.SavingsPlans), maxCommitments)
	}
	for i, r := range s.Reservations {
		at := item("reservations", i)
		c.between(at+".count", float64(r.Instances()), 1, maxResources)
		oneOf(c, at+".scope", r.Scope, ScopeRegion, ScopeZone)
		c.terms(at, r.Terms, s)
		if r.ForDatabases() {
			c.reservedDatabase(at, r, s)
		} else {
			c.reservedInstance(at, r)
		}
	}
	for i, p := range s.SavingsPlans {
		c.savingsPlan(item("savings_plans", i), p)
		c.terms(item("savings_plans", i), p.Terms, s)
	}
}

func (c *checker) terms(at string, t Terms, s *Scenario) {
	if t.DiscountPct != nil {
		c.between(at+".discount_pct", *t.DiscountPct, 0, 99)
	}
	if !t.Until.From(s.StartTime()).After(s.StartTime()) {
		c.warn(at+".until", "it has ended by the start, %s, and so covers nothing", s.StartTime().Format(time.RFC3339))
	}
}

func (c *checker) reservedInstance(at string, r Reservation) {
	t := c.instanceType(at+".type", r.Type)
	oneOf(c, at+".platform", r.Platform, billing.Platforms()...)
	oneOf(c, at+".tenancy", r.Tenancy, TenancyDefault, TenancyDedicated)
	switch {
	case r.Engine != "" || r.MultiAZ:
		c.fail(at+".type", "engine and multi_az are for databases; remove them, or write a class such as db.m6i.large")
	case billing.OfferOf(r.Platform).OwnLicence:
		c.fail(at+".platform", "%s is covered by reservations for %s; remove the key", r.Platform, resource.Linux)
	case r.Platform.Windows() && !slices.Contains(t.Architectures, resource.X86):
		c.fail(at+".platform", "%s has no Windows; remove the key or choose another type", r.Type)
	case r.Zone != "" && r.Scope != ScopeZone:
		c.fail(at+".zone", "needs scope: zone; add that, or remove the key")
	case r.Zone != "" && !zoneName.MatchString(r.Zone):
		c.fail(at+".zone", "%.40q is not a zone of the account; allowed: us-east-1a to us-east-1f", r.Zone)
	}
}

func (c *checker) reservedDatabase(at string, r Reservation, s *Scenario) {
	oneOf(c, at+".engine", r.Engine, Engines...)
	switch _, known := HardwareOf(resource.DatabaseClass(r.Type)); {
	case !known:
		c.fail(at+".type", "the simulator does not know the class %.40q; write one like db.m6i.large", r.Type)
	case s.EngineOf(r) == "":
		c.fail(at+".engine", "is missing, and no database is of this family; name one such as postgres")
	case r.Scope == ScopeZone || r.Zone != "":
		c.fail(at+".scope", "RDS reserves only for a region; remove scope and zone")
	case r.Platform != "" || r.Tenancy != "" || r.Convertible:
		c.fail(at+".type", "platform, tenancy and convertible are for EC2; remove them")
	}
}

func (c *checker) savingsPlan(at string, p SavingsPlan) {
	oneOf(c, at+".kind", p.Kind, ComputePlan, InstancePlan)
	c.between(at+".hourly_usd", float64(p.Hourly), 0.001, 1_000_000)
	inFamily := func(t resource.InstanceType) bool { return t.Name.Family() == p.Family }
	switch {
	case c.err != nil:
	case p.Kind != InstancePlan && p.Family != "":
		c.fail(at+".family", "a compute plan covers every family; remove the key, or write kind: instance")
	case p.Kind == InstancePlan && !slices.ContainsFunc(typetable.Every(), inFamily):
		c.fail(at+".family", "%.40q is no instance family; an instance plan needs one, such as m5", p.Family)
	}
}
