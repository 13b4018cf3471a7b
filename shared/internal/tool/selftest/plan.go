package selftest

import (
	"slices"
	"time"

	rdsfamily "github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// StepName names one of a run's steps.
type StepName string

const (
	stepFirstAid       StepName = "first-aid"
	stepRollback       StepName = "rollback"
	stepVolume         StepName = "volume"
	stepGroup          StepName = "group"
	stepSweep          StepName = "sweep"
	stepFailingMember  StepName = "failing-member"
	stepCreditTemplate StepName = "credit-template"
	stepReadings       StepName = "readings"
	stepLists          StepName = "lists"
	stepDatabase       StepName = "database"
	stepFileSystem     StepName = "file-system"
	stepQuota          StepName = "quota"
	// stepDeadLetters follows the others, and only reads.
	stepDeadLetters StepName = "dead-letters"
)

// What the steps make. The three types are all Intel and Nitro, so that no change of platform needs approval.
const (
	smallType  resource.TypeName = "t3.micro"
	largerType resource.TypeName = "t3.small"
	fixedType  resource.TypeName = "c5.large"

	rootGiB  resource.GiB = 8
	spareGiB resource.GiB = 1

	databaseClass resource.DatabaseClass = "db.t3.micro"
	databaseGiB   resource.GiB           = 20
)

// step is one independent part of a run.
type step struct {
	name     StepName
	does     string
	deadline time.Duration
	take     func(*task) error
	// flag turns on a step that is off by default.
	flag string
	// instances are the most that it has at once, each with a root volume.
	instances []resource.TypeName
	// extra is what it makes or uses besides, and extraHourly the price of that.
	extra       string
	extraHourly resource.USD
}

// List prices in us-east-1 of what the catalog does not hold.
const (
	addressHourly      resource.USD = 0.005
	snapshotGiBMonthly resource.USD = 0.05
)

func allSteps() []step {
	one := func(name resource.TypeName) []resource.TypeName { return []resource.TypeName{name} }
	backups := snapshotGiBMonthly * resource.USD(rootGiB+spareGiB) / resource.HoursPerMonth
	return []step{{
		name: stepFirstAid, deadline: 60 * time.Minute, take: firstAid, instances: one(smallType),
		does:  "Loads an instance until the stack gives it unlimited credits",
		extra: "surplus credits", extraHourly: surplusHourly(smallType),
	}, {
		name: stepRollback, deadline: 60 * time.Minute, take: rollback, instances: one(largerType),
		does: "Orders a resize to a type on which the instance drops its network, and sees it rolled back",
	}, {
		name: stepVolume, deadline: 65 * time.Minute, take: changeVolume, instances: one(smallType),
		does: "Orders gp2 to gp3, then changes the volume until EC2 refuses",
	}, {
		name: stepGroup, deadline: 45 * time.Minute, take: moveGroup,
		instances: []resource.TypeName{smallType, fixedType},
		does:      "Orders a group's template to another family, and sees a member launched from it",
		extra:     "a group and its template",
	}, {
		name: stepSweep, deadline: 65 * time.Minute, take: sweepAndRestore,
		instances: []resource.TypeName{smallType, smallType},
		does:      "Has a volume and an instance swept, and restores both",
		extra:     "a volume and backups", extraHourly: 2*volumeHourly(spareGiB) + backups,
	}, {
		name: stepFailingMember, deadline: 45 * time.Minute, take: failMember,
		instances: []resource.TypeName{smallType, smallType},
		does:      "Lets a member fail its status checks, and reads why its group replaced it",
		extra:     "a group and its template",
	}, {
		name: stepCreditTemplate, deadline: 15 * time.Minute, take: launchWithCredits, instances: one(fixedType),
		does:  "Tries a template with a credit mode on a type that has none",
		extra: "a group and its template",
	}, {
		name: stepReadings, deadline: 45 * time.Minute, take: takeReadings, instances: one(smallType),
		does:  "Reads an instance's address, and times its metrics",
		extra: "a public address", extraHourly: addressHourly,
	}, {
		name: stepLists, deadline: 5 * time.Minute, take: readLists,
		does: "Reads the Price List and the quotas' usage metrics",
	}, {
		name: stepDatabase, flag: "--databases", deadline: 65 * time.Minute, take: changeDatabase,
		does:  "Orders a database from gp2 to gp3, then changes it too soon",
		extra: "a " + string(databaseClass) + " database", extraHourly: databaseHourly(),
	}, {
		name: stepFileSystem, flag: "--file-systems", deadline: 30 * time.Minute, take: changeFileSystem,
		does:  "Orders bursting throughput, then changes the mode twice more",
		extra: "an empty EFS file system",
	}, {
		name: stepQuota, flag: "--quotas", deadline: 15 * time.Minute, take: requestQuota,
		does:  "Orders one more vCPU of quota, and asks for the default of a quota that is below it",
		extra: "requests that cannot be withdrawn",
	}}
}

func (o Options) takes(s step) bool {
	optedIn := map[StepName]bool{stepDatabase: o.Databases, stepFileSystem: o.FileSystems, stepQuota: o.Quotas}
	return s.flag == "" || optedIn[s.name]
}

func (o Options) steps() []step {
	return slices.DeleteFunc(allSteps(), func(s step) bool { return !o.takes(s) })
}

func volumeHourly(size resource.GiB) resource.USD {
	spec := resource.VolumeSpec{Type: resource.GP2, Size: size}
	return catalog.FallbackPrices().Monthly(spec) / resource.HoursPerMonth
}

// surplusHourly is what full load costs an instance on unlimited credits.
func surplusHourly(name resource.TypeName) resource.USD {
	kind, _ := typetable.Find(name)
	credits, _ := catalog.Credits(kind.Name, resource.Linux)
	return resource.USD(credits.SurplusCost(float64(kind.VCPUs) * 60))
}

func databaseHourly() resource.USD {
	list := rdsfamily.FallbackPrices(databaseEngine, false)
	kind, _ := typetable.Find(smallType)
	storage := list.Storage(databaseEngine, resource.VolumeSpec{Type: resource.GP2, Size: databaseGiB})
	return list.Hourly(kind) + storage/resource.HoursPerMonth
}

// Plan is what a run would make, and the most that it would take.
type Plan struct {
	Steps []PlannedStep `json:"steps"`
	// Minutes is the longest deadline and that of the cleanup.
	Minutes int          `json:"minutes"`
	USD     resource.USD `json:"cost_usd"`
	VCPUs   int          `json:"vcpus"`
	// Settings are YAML under which every step can run.
	Settings string `json:"settings"`
	// Rights are the IAM actions that the caller needs, beyond an approver's.
	Rights []string `json:"rights"`
}

// PlannedStep is priced as if all that it makes lasted to its deadline and through the cleanup.
type PlannedStep struct {
	Name    StepName     `json:"name"`
	Does    string       `json:"does"`
	Makes   []string     `json:"makes"`
	Minutes int          `json:"minutes"`
	USD     resource.USD `json:"cost_usd"`
}

// NewPlan works from the built-in prices, so it needs no account.
func NewPlan(o Options) Plan {
	plan := Plan{Settings: o.settings(), Rights: o.rights()}
	for _, s := range o.steps() {
		planned := PlannedStep{Name: s.name, Does: s.does, Makes: []string{}, Minutes: int(s.deadline.Minutes())}
		hourly := s.extraHourly
		for _, name := range s.instances {
			price, _ := catalog.FallbackPrices().Hourly(name)
			kind, _ := typetable.Find(name)
			hourly += price + volumeHourly(rootGiB)
			plan.VCPUs += kind.VCPUs
			planned.Makes = append(planned.Makes, "a "+string(name))
		}
		if s.extra != "" {
			planned.Makes = append(planned.Makes, s.extra)
		}
		longest := s.deadline + cleanupDeadline
		planned.USD = (hourly * resource.USD(longest.Hours())).Cents()
		plan.Steps = append(plan.Steps, planned)
		plan.Minutes = max(plan.Minutes, int(longest.Minutes()))
		plan.USD = (plan.USD + planned.USD).Cents()
	}
	return plan
}
