package owner

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func TestMarksKeepEveryOwnerAndNoName(t *testing.T) {
	now := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	all := []resource.Tags{
		{"CreatedBy": "acme ansible"}, {"note": "acme: do not delete"}, {"acme:never-stop": "yes"}, {},
	}
	for _, o := range table() {
		for _, sign := range o.patterns {
			tags := resource.Tags{}
			for _, p := range sign {
				value := strings.ReplaceAll(p.value, "*", "acme")
				if value == "" {
					value = "acme"
				}
				tags[strings.ReplaceAll(p.key, "*", "acme")] = value
			}
			all = append(all, tags)
		}
	}
	meaning := func(tags resource.Tags) string {
		claim, _ := Of(resource.KindInstance, tags)
		controller, _ := ControllerOf(tags)
		_, kept := Keep(tags, now)
		_, running := KeepRunning(tags)
		return fmt.Sprintln(claim.Name, controller.Name, kept, running)
	}
	for _, tags := range all {
		if marks := Marks(tags, now); meaning(marks) != meaning(tags) || strings.Contains(fmt.Sprint(marks), "acme") {
			t.Errorf("%v means %s and its marks %v mean %s", tags, meaning(tags), marks, meaning(marks))
		}
	}
}
