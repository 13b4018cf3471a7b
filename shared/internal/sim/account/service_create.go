package account

import (
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// Add gives the gate's service a resource that a call has made.
func (g Gate) Add(r Resource) {
	g.service.Resources = append(g.service.Resources, r)
	g.client.resourcesByID[r.record().ID] = r
}

// NewID returns an id for a resource that a call makes, such as fs-0fee0000000000001.
func (g Gate) NewID(prefix string) resource.ID { return g.client.newResourceID(prefix) }

// Scenario is the one that the account was built from.
func (g Gate) Scenario() *scenario.Scenario { return g.client.scenario }
