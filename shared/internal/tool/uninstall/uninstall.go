// Package uninstall finds and removes what a stack leaves outside CloudFormation, with the operator's own rights.
package uninstall

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

// Site is a stack and its account.
type Site struct {
	Stack  settings.Stack
	EC2    ec2api.Client
	Alarms alarms.Client
	Assets assets.Client
	Ledger *ledger.Ledger
}

// Hold is something that has to end before the stack may go.
type Hold struct {
	Resource resource.ID `json:"resource"`
	Reason   string      `json:"reason"`
}

// Busy lists the cases that have yet to finish. One that is verifying has made its change.
func Busy(cases []*casefile.Case) []Hold {
	var holds []Hold
	for _, c := range cases {
		if c.State.Open() && c.State != casefile.Verifying {
			holds = append(holds, Hold{c.Resource, fmt.Sprintf("case %s is %s: %s", c.ID, c.State, c.Reason)})
		}
	}
	return holds
}

// WritingAlarms is a hold while patrol's worker may still write alarms, which would outlive the stack.
func WritingAlarms(writer *casefile.Cursor, now time.Time) []Hold {
	if !writer.Leased(now) {
		return nil
	}
	return []Hold{{"patrol", "its worker is finishing a slice of alarms"}}
}

// Recovering lists the instances that this stack has stopped for a resize, or is about to. A tag that names no stack
// is taken for this one's, as patrol takes it.
func (s Site) Recovering(ctx context.Context) ([]Hold, error) {
	marked, err := s.EC2.InstancesTagged(ctx, settings.TagRecovering)
	var holds []Hold
	for _, instance := range marked {
		fields := strings.Fields(instance.Tags[settings.TagRecovering])
		ours := len(fields) < 4 || fields[0] == s.Stack.Name
		if ours && !instance.State.Gone() {
			reason := fmt.Sprintf("it is %s and has the tag %s", instance.State, settings.TagRecovering)
			holds = append(holds, Hold{instance.ID, reason})
		}
	}
	return holds, err
}

// Unfinished lists what was meant to be temporary, and would stay as it is for good: an instance that a case stopped on
// purpose or took out of service, and a change that has yet to be put back.
func (s Site) Unfinished(ctx context.Context, cases []*casefile.Case) ([]Hold, error) {
	holds, stoppedBy := []Hold{}, map[resource.ID]*casefile.Case{}
	for _, c := range cases {
		switch verifying := c.State == casefile.Verifying; {
		case (c.Action == settings.Delete || c.Action == settings.BudgetStop) && !c.Progress.StoppedAt.IsZero():
			stoppedBy[c.Resource] = c
		case verifying && c.Event != nil:
			reason := fmt.Sprintf("case %s pre-warmed it, and would put it back after the event", c.ID)
			holds = append(holds, Hold{c.Resource, reason})
		case verifying && len(c.Progress.Drained) > 0:
			holds = append(holds, Hold{c.Resource, fmt.Sprintf("case %s took it out of its target groups", c.ID)})
		case c.Reverses() && runner.NotBegun(c):
			holds = append(holds, Hold{c.Resource, fmt.Sprintf("case %s is waiting to take a change back", c.ID)})
		}
	}
	instances, err := s.EC2.Instances(ctx, slices.Sorted(maps.Keys(stoppedBy))...)
	for _, instance := range instances {
		c := stoppedBy[instance.ID]
		if instance.PowerConfig().Stopped && !instance.StartedAt.After(c.Progress.StoppedAt) {
			holds = append(holds, Hold{instance.ID, fmt.Sprintf("case %s (%s) stopped it", c.ID, c.Action)})
		}
	}
	return holds, err
}

// Traces are what a stack has put on the account.
type Traces struct {
	Alarms []string `json:"alarms"`
	// Marks are the resources that this stack's sweep has marked. A backup keeps its tags, which restore reads.
	Marks []resource.ID `json:"marks"`
}

// Traces lists the alarms and marks that are there now.
func (s Site) Traces(ctx context.Context) (Traces, error) {
	traces := Traces{Alarms: []string{}, Marks: []resource.ID{}}
	alarms, err := s.Alarms.WithPrefix(ctx, s.Stack.AlarmPrefix())
	if err != nil {
		return traces, err
	}
	for _, alarm := range alarms {
		if patrol.Owns(alarm) {
			traces.Alarms = append(traces.Alarms, alarm.Name)
		}
	}
	// The tag does not say who wrote it, so only the ledger tells our marks from another stack's or a person's.
	marked := func(record *casefile.IdleRecord) bool { return record.Tagged && !record.Backup }
	traces.Marks, err = s.tagged(ctx, settings.TagDeleteAfter, marked)
	return traces, err
}

// Backups lists the snapshots and images that this stack made before deletions.
func (s Site) Backups(ctx context.Context) ([]resource.ID, error) {
	return s.tagged(ctx, settings.TagBackupOf, func(record *casefile.IdleRecord) bool { return record.Backup })
}

// tagged lists the resources that have a tag, among those whose idle records pass a test.
func (s Site) tagged(ctx context.Context, key string, ours func(*casefile.IdleRecord) bool) ([]resource.ID, error) {
	ids := []resource.ID{}
	for _, kind := range zombie.Kinds() {
		records, err := s.Ledger.IdleRecords(ctx, kind)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(records, func(_ resource.ID, record *casefile.IdleRecord) bool { return !ours(record) })
		if len(records) == 0 {
			continue
		}
		withTag := assets.Where{Filter: "tag-key", Values: []string{key}}
		err = s.Assets.EachAsset(ctx, kind, withTag, func(asset resource.Asset) {
			if records[asset.ID] != nil {
				ids = append(ids, asset.ID)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// Remove deletes the alarms and takes the marks off. It can be repeated.
func (s Site) Remove(ctx context.Context, traces Traces) error {
	if err := s.Alarms.Delete(ctx, traces.Alarms); err != nil {
		return err
	}
	for batch := range slices.Chunk(traces.Marks, assets.TagBatch) {
		if err := s.EC2.UntagAll(ctx, batch, zombie.MarkKeys()); err != nil {
			return fmt.Errorf("removing marks: %w", err)
		}
	}
	return nil
}
