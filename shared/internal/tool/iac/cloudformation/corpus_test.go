package cloudformation_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/iac/cloudformation"
)

// reading is a resource in expected.json. What the file does not settle is null there, and zero here.
type reading struct {
	Address     iac.Address
	Type, Class string
	StorageType string       `json:"storage_type"`
	Size        resource.GiB `json:"size_gib"`
}

// TestCorpus needs BURSTGUARD_TEMPLATES too: a folder with the templates that the corpus points to but does not hold.
func TestCorpus(t *testing.T) {
	corpus, templates := os.Getenv("BURSTGUARD_CORPUS"), os.Getenv("BURSTGUARD_TEMPLATES")
	if corpus == "" || templates == "" {
		t.Skip("set BURSTGUARD_CORPUS and BURSTGUARD_TEMPLATES")
	}
	data, err := os.ReadFile(filepath.Join(corpus, "iac", "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]map[string][]reading
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, kinds := range expected {
		if strings.HasPrefix(name, "plan-") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			deployment, err := cloudformation.Read(filepath.Join(templates, name), cloudformation.Options{})
			if err != nil {
				t.Fatal(err)
			}
			got := readings(deployment)
			for _, list := range kinds {
				for _, want := range list {
					have := got[want.Address]
					if want.StorageType == "" {
						have.StorageType = "" // a stated default
					}
					if have != want {
						t.Errorf("got %+v, want %+v", have, want)
					}
					delete(got, want.Address)
				}
			}
			if len(got) > 0 {
				t.Errorf("unexpected: %+v", got)
			}
		})
	}
}

func readings(deployment iac.Deployment) map[iac.Address]reading {
	all := map[iac.Address]reading{}
	for _, r := range deployment.Resources {
		switch p, database := r.After, r.After.Config.Database; r.Kind {
		case resource.KindInstance:
			all[r.Address] = reading{Address: r.Address, Type: string(p.Type)}
		case resource.KindVolume:
			all[r.Address] = reading{Address: r.Address, Type: string(p.Volume.Type), Size: p.Volume.Size}
		case resource.KindDatabase:
			all[r.Address] = reading{Address: r.Address, Class: string(database.Class),
				StorageType: string(database.Storage.Type), Size: database.Storage.Size}
		}
	}
	return all
}
