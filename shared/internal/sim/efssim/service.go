// Package efssim is EFS in the simulated account. Its figures are written from AWS's documentation, and shared with
// nothing that it is there to test.
package efssim

import (
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// List prices in us-east-1.
const (
	storageGiBMonthly resource.USD = 0.30
	coldGiBMonthly    resource.USD = 0.025
	mibpsMonthly      resource.USD = 6
	elasticReadGiB    resource.USD = 0.03
	elasticWriteGiB   resource.USD = 0.06
)

// Open builds the service with a scenario's file systems.
func Open(a *account.Account, s *scenario.Scenario) *account.Service {
	service := &account.Service{
		Kind: resource.KindFileSystem, ListKey: "file_systems", SDKName: "EFS", Denied: "AccessDeniedException",
		ARN: arnOf, MetricID: metricID, PriceCode: "AmazonEFS", Products: products(),
	}
	var all []*fileSystem
	for i := range s.FileSystems {
		f := newFileSystem(a, &s.FileSystems[i], s.StartTime())
		all, service.Resources = append(all, f), append(service.Resources, f)
	}
	service.NewClient = func(gate account.Gate) connect.StandIn { return client{a, gate, &all} }
	return service
}

func arnOf(id resource.ID) string {
	return account.Stack.ARN("elasticfilesystem", "file-system/"+string(id))
}

func metricID(id resource.ID, name string) metricstore.ID {
	return metricstore.ID{
		Namespace: "AWS/EFS", Name: name,
		Dimensions: []metricstore.Dimension{{Name: "FileSystemId", Value: string(id)}},
	}
}

// products also lists those of Infrequent Access, which a careless match would take for the others.
func products() []account.Product {
	offer := func(family, unit, usage, access string, price resource.USD) account.Product {
		attributes := map[string]string{"usagetype": "USE1-" + usage, "accessType": access}
		return account.Product{Family: family, Unit: unit, Price: price, Attributes: attributes}
	}
	return []account.Product{
		offer("Storage", "GB-Mo", "TimedStorage-ByteHrs", "", storageGiBMonthly),
		offer("Provisioned Throughput", "MiBps-Mo", "ProvisionedTP-MiBpsHrs", "", mibpsMonthly),
		offer("Storage", "GB", "ETDataAccess-Bytes", "Read", elasticReadGiB),
		offer("Storage", "GB", "ETDataAccess-Bytes", "Write", elasticWriteGiB),
		offer("Storage", "GB-Mo", "IATimedStorage-ByteHrs", "", coldGiBMonthly),
		offer("Storage", "GB", "IADataAccess-Bytes", "Read", 0.01),
	}
}
