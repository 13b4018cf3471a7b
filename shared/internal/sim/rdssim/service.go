// Package rdssim is RDS in the simulated account. Its figures are written from AWS's documentation, and shared with
// nothing that it is there to test.
package rdssim

import (
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// ListKey names the databases in a scenario and in a result.
const ListKey = "databases"

// Open builds the service with a scenario's databases.
func Open(a *account.Account, s *scenario.Scenario) *account.Service {
	service := &account.Service{
		Kind: resource.KindDatabase, ListKey: ListKey, SDKName: "RDS", Denied: "AccessDenied",
		ARN: arnOf, MetricID: metricID, PriceCode: "AmazonRDS", Products: products(), HourOfReserved: hourOfReserved,
	}
	var all []*database
	for i := range s.Databases {
		d := newDatabase(a, s, &s.Databases[i])
		all, service.Resources = append(all, d), append(service.Resources, d)
	}
	service.NewClient = func(gate account.Gate) connect.StandIn { return client{a, gate, s.NotOffered, &all} }
	return service
}

func arnOf(id resource.ID) string { return account.Stack.ARN("rds", "db:"+id.DatabaseName()) }

func metricID(id resource.ID, name string) metricstore.ID {
	return metricstore.ID{
		Namespace: "AWS/RDS", Name: name,
		Dimensions: []metricstore.Dimension{{Name: "DBInstanceIdentifier", Value: id.DatabaseName()}},
	}
}
