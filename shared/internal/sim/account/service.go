package account

import (
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// Service is an AWS service that is plugged into the account. The account gives it a clock, metrics, tags, rights,
// faults, the log of calls and a place in the summary; it brings its physics and its API.
type Service struct {
	Kind resource.Kind
	// ListKey names its resources in a scenario and in a result.
	ListKey string
	// SDKName is the SDK's name for it, and Denied its error code for a call that IAM refuses.
	SDKName, Denied string
	// ARN is that of a resource, whether or not it exists.
	ARN func(resource.ID) string
	// MetricID names one of a resource's metrics.
	MetricID  func(id resource.ID, name string) metricstore.ID
	Resources []Resource
	// NewClient returns its API, as the role behind the gate sees it.
	NewClient func(Gate) connect.StandIn
	// PriceCode is its name in the Price List.
	PriceCode string
	Products  []Product
	// HourOfReserved is an hour of what a reservation is for, if the service sells any.
	HourOfReserved func(scenario.Reservation) billing.Use
}

// OpenService builds a service with the resources that a scenario gives it.
type OpenService func(*Account, *scenario.Scenario) *Service

// Resource is one of a service's resources. It embeds the *Record that Account.NewRecord gave it.
type Resource interface {
	record() *Record
	// Step runs the minute that has just ended.
	Step(metricstore.Minute)
	Config() resource.Config
	// Configure changes it as a person with full rights does.
	Configure(resource.Config) error
	// MonthlyPrice is its list price, without what is billed by use.
	MonthlyPrice() resource.USD
	// Report is its state, and its entry in a result's JSON.
	Report(Usage) (state string, entry Entry)
}

// Entry is a resource in the scenario's own terms, with its usage, as a struct that encoding/json can write.
type Entry any

// Product is an entry of the Price List.
type Product struct {
	Family, Unit string
	Price        resource.USD
	Attributes   map[string]string
}

// Standalone is one of a service's resources as it is now.
type Standalone struct {
	ID     resource.ID
	Config resource.Config
	State  string
	Tags   resource.Tags
}

func (a *Account) plugIn(open OpenService) {
	s := open(a, a.scenario)
	a.services = append(a.services, s)
	for _, r := range s.Resources {
		a.resourcesByID[r.record().ID] = r
	}
}

// serviceOf is nil for a resource of the account's own.
func (a *Account) serviceOf(id resource.ID) *Service {
	for _, s := range a.services {
		if s.Kind == id.Kind() {
			return s
		}
	}
	return nil
}

func (a *Account) stepServices() {
	for _, s := range a.services {
		for _, r := range s.Resources {
			if !r.record().Deleted() {
				r.Step(a.minute)
			}
		}
	}
}

func (a *Account) findResource(id resource.ID) (Resource, error) {
	if r := a.resourcesByID[id]; r != nil && !r.record().Deleted() {
		return r, nil
	}
	return nil, fmt.Errorf("%s does not exist", id)
}

// Configure changes a service's resource, as a person or a deployment does.
func (a *Account) Configure(id resource.ID, config resource.Config) error {
	r, err := a.findResource(id)
	if err != nil {
		return err
	}
	return r.Configure(config)
}

// DeleteStandalone deletes a service's resource, as a person does.
func (a *Account) DeleteStandalone(id resource.ID) error {
	_, err := a.findResource(id)
	if err == nil {
		delete(a.tagsByID, id)
	}
	return err
}

// summarizeServices gives count the usage of every resource, deleted ones too, and lists the others.
func (a *Account) summarizeServices(summary *Summary, count func(resource.ID, Usage) Usage) {
	summary.Lists = map[string][]Entry{}
	for _, s := range a.services {
		entries := []Entry{}
		for _, r := range s.Resources {
			record := r.record()
			used := count(record.ID, record.report())
			if record.Deleted() {
				continue
			}
			state, entry := r.Report(used)
			entries = append(entries, entry)
			summary.Standalone = append(summary.Standalone, Standalone{record.ID, r.Config(), state, record.Tags()})
		}
		summary.Lists[s.ListKey] = entries
	}
}
