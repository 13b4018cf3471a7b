// Package account is a simulated AWS account behind the SDK's own interfaces. It refuses what AWS refuses, pages,
// lags, and enforces each function's rights. Nothing in it is safe for concurrent use, and nothing in it depends on
// the wall clock or on the order of a map.
package account

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// Where everything is.
const (
	Region = "us-east-1"
	Zone   = "us-east-1a"
	Number = "123456789012"
)

// Stack is the deployment that the account holds.
var Stack = settings.Stack{Name: settings.DefaultName, Partition: "aws", Region: Region, Account: Number}

// Account is one account in one zone, with its own clock.
type Account struct {
	// Hooks may be changed at any time.
	Hooks Hooks
	// Meter counts what burstguard itself uses.
	Meter Meter
	// HideManaged is the account setting that leaves managed resources out of the listings that do not ask for them.
	HideManaged bool
	// OnEvent receives what is put on the default bus, and OnExecution each execution that starts. Both are called
	// in the middle of the call that caused them, so they should only schedule work.
	OnEvent     func(Event)
	OnExecution func(name, input string)

	clock
	assetStore
	scenario *scenario.Scenario
	market   market
	seed     uint64
	start    metricstore.Minute
	serial   int64

	instances       []*instance
	volumes         []*volume
	instancesByID   map[resource.ID]*instance
	volumesByID     map[resource.ID]*volume
	placementGroups []scenario.PlacementGroup
	// tagsByID has the tags of every resource but instances and volumes, which keep their own.
	tagsByID map[resource.ID]resource.Tags

	scalingGroups []*group
	templates     []*template
	launched      int
	targetGroups  []*targetGroup
	keys          []*key
	commands      []*ssmtypes.Command
	streams       map[string]bool
	audit         []LogEntry
	quotas        quotaState

	services      []*Service
	resourcesByID map[resource.ID]Resource

	staleReads bool
	staleRolls int64

	metrics *metricstore.Store
	stamps  timestamps
	alarms  []*alarm // by name
	mutes   []mute

	table      ledger.Memory
	executions map[string]*execution
	notices    []Notice
	sent       []Message
	ownEvents  publishedEvents
	teams      []settings.Team // those with topics of their own

	policies map[settings.Function]policy
	faults   []fault
	traffic  *traffic
	counts   map[string]int
	changes  []Call
	dryRuns  []Call
	denials  []Call
	used     map[Right]bool
}

// New builds a scenario's resources and runs its history, which leaves the clock at its start. The scenario must be
// valid. No function has any rights until Grant.
func New(s *scenario.Scenario, seed uint64, services ...OpenService) *Account {
	a := &Account{
		scenario:      s,
		market:        marketFor(s),
		seed:          seed,
		start:         metricstore.MinuteOf(s.StartTime()),
		metrics:       metricstore.NewStore(seed, s.MetricGaps),
		instancesByID: map[resource.ID]*instance{},
		volumesByID:   map[resource.ID]*volume{},
		tagsByID:      map[resource.ID]resource.Tags{},
		executions:    map[string]*execution{},
		counts:        map[string]int{},
		streams:       map[string]bool{},
		used:          map[Right]bool{},
		resourcesByID: map[resource.ID]Resource{},
	}
	a.minute = a.start - metricstore.Minute(time.Duration(s.History)/time.Minute)
	a.now = a.minute.Time()
	a.lastLaunch = map[resource.ID]time.Time{}
	for _, group := range s.PlacementGroups {
		a.addPlacementGroup(group)
	}
	a.ensureKey(scenario.ManagedKey)
	for _, k := range s.Keys {
		a.ensureKey(k.Name).disabled = k.Enabled != nil && !*k.Enabled
	}
	for i := range s.Instances {
		a.addInstance(&s.Instances[i])
	}
	for i := range s.Volumes {
		a.addVolume(&s.Volumes[i])
	}
	for _, group := range s.TargetGroups {
		a.addTargetGroup(group)
	}
	for _, in := range a.instances {
		a.joinGroup(in)
	}
	a.addAssets(s)
	a.addQuotas(s)
	for _, open := range services {
		a.plugIn(open)
	}
	for i := range s.Alarms {
		a.addUserAlarm(&s.Alarms[i])
	}
	for _, f := range s.Faults {
		a.AddFault(f)
	}
	a.AdvanceTo(s.StartTime())
	a.SetStaleReads(s.StaleReads)
	for _, in := range a.instances {
		in.usage = usage{}
	}
	for _, v := range a.volumes {
		v.usage = usage{}
	}
	return a
}

func copyTags(tags resource.Tags) resource.Tags {
	copied := make(resource.Tags, len(tags))
	maps.Copy(copied, tags)
	return copied
}

func (a *Account) addPlacementGroup(group scenario.PlacementGroup) {
	if group.Name != "" && a.strategyOf(group.Name) == "" {
		group.Strategy = cmp.Or(group.Strategy, resource.Cluster)
		a.placementGroups = append(a.placementGroups, group)
	}
}

// strategyOf is empty for a group that does not exist.
func (a *Account) strategyOf(name string) resource.PlacementStrategy {
	for _, group := range a.placementGroups {
		if group.Name == name {
			return group.Strategy
		}
	}
	return ""
}

// step runs the minute that has just ended.
func (a *Account) step() {
	for _, in := range a.instances {
		a.stepInstance(in)
	}
	for _, v := range a.volumes {
		a.stepVolume(v)
	}
	for _, g := range a.scalingGroups {
		a.stepGroup(g)
	}
	a.stepServices()
	a.stepGateways()
	a.stepUsage()
}

// elapsed is the time since the scenario's start.
func (a *Account) elapsed() scenario.Duration { return scenario.Duration(a.now.Sub(a.start.Time())) }

// NewID returns an id shaped like a UUID, which depends only on the seed and on how many came before.
func (a *Account) NewID() string {
	a.serial += 2
	dice := metricstore.Dice(a.seed)
	high, low := dice.Bits(a.serial), dice.Bits(a.serial+1)
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", high>>32, high>>16&0xffff, high&0xffff, low>>48, low&0xffffffffffff)
}

// client is the account as one function's role sees it.
type client struct {
	*Account
	function settings.Function
}

// AWS is the account as a function's role sees it.
func (a *Account) AWS(function settings.Function) connect.Source {
	role := &client{a, function}
	standIns := []connect.StandIn{role}
	for _, s := range a.services {
		standIns = append(standIns, s.NewClient(Gate{role, s}))
	}
	return connect.Source{StandIns: standIns}
}
