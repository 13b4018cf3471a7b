package selftest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	cleanupDeadline = 20 * time.Minute
	// quietFor is how long the listings must stay empty, since they lag, and the stack may just have made a backup.
	quietFor = time.Minute
)

// Leftover is something that a run made, and that still exists.
type Leftover struct {
	ID resource.ID `json:"resource"`
	// Reason says why it is still there, once its removal has been tried.
	Reason string `json:"reason,omitempty"`

	step StepName
	// remove is nil for what is already on its way out, or goes with its instance.
	remove func(context.Context) error
}

// Spared is something that has the key TagRun, but that no run made.
type Spared struct {
	ID     resource.ID `json:"resource"`
	Reason string      `json:"reason"`
}

// Leftovers lists what any run has left, and what only looks like it. With an error, the lists are partial.
func (s Site) Leftovers(ctx context.Context) ([]Leftover, []Spared, error) {
	all := &collector{}
	err := s.connect().collect(ctx, all)
	return all.found, all.spared, err
}

// Cleanup removes what a run made, or with no id what any did, going by the tags alone. It returns what is left, and an
// error if it could not list everything. It can be repeated.
func (s Site) Cleanup(ctx context.Context, id RunID) ([]Leftover, error) {
	c, deadline := s.connect(), s.Now().Add(cleanupDeadline)
	lastSeen := s.Now()
	for {
		found, err := c.leftovers(ctx, id)
		c.removeAll(ctx, found)
		if len(found) > 0 || (err != nil && mayPass(err)) {
			lastSeen = s.Now()
		}
		if s.Now().Sub(lastSeen) >= quietFor || !s.Now().Before(deadline) {
			return found, err
		}
		if err := s.Sleep(ctx, pollEvery); err != nil {
			return found, err
		}
	}
}

// removeAll tries each once, and notes what came of it. One that must wait for another succeeds in a later round.
func (clients) removeAll(ctx context.Context, found []Leftover) {
	for i, l := range found {
		found[i].Reason = "it is being deleted, or is still attached"
		if l.remove == nil {
			continue
		}
		if err := l.remove(ctx); err != nil {
			found[i].Reason = awserr.Failed(err)
		}
	}
}

// collector keeps those of the listed resources that have the run's tag. All that is ever removed passes through it.
type collector struct {
	run    RunID
	found  []Leftover
	spared []Spared
}

func (c *collector) add(id resource.ID, tags resource.Tags, leaving bool, remove func(context.Context) error) {
	maker := runOf(tags)
	if value, tagged := tags[TagRun]; tagged && maker == "" {
		reason := fmt.Sprintf("the tag's value is %q, and a self-test's begins with %s", value, runPrefix)
		c.spared = append(c.spared, Spared{ID: id, Reason: reason})
	}
	if maker == "" || (c.run != "" && maker != c.run) {
		return
	}
	if leaving {
		remove = nil
	}
	c.found = append(c.found, Leftover{ID: id, step: StepName(tags[TagStep]), remove: remove})
}

func (c clients) leftovers(ctx context.Context, id RunID) ([]Leftover, error) {
	all := &collector{run: id}
	err := c.collect(ctx, all)
	return all.found, err
}

// collect lists in the order in which things can be removed. A listing that fails does not hide the others.
func (c clients) collect(ctx context.Context, all *collector) error {
	return errors.Join(
		c.listGroups(ctx, all),
		c.listAssets(ctx, all, resource.KindInstance),
		c.listTemplates(ctx, all),
		c.listAssets(ctx, all, resource.KindVolume),
		c.listAssets(ctx, all, resource.KindInterface),
		c.listAssets(ctx, all, resource.KindImage),
		c.listAssets(ctx, all, resource.KindSnapshot),
		c.listDatabases(ctx, all),
		c.listFileSystems(ctx, all),
	)
}

func (c clients) listAssets(ctx context.Context, all *collector, kind resource.Kind) error {
	withTag := assets.Where{Filter: "tag-key", Values: []string{TagRun}}
	return c.assets.EachAsset(ctx, kind, withTag, func(a resource.Asset) {
		attached := a.UsedBy != "" && (kind == resource.KindVolume || kind == resource.KindInterface)
		all.add(a.ID, a.Tags, attached, func(ctx context.Context) error {
			_, err := c.assets.Delete(ctx, a.ID)
			return err
		})
	})
}

func (c clients) listGroups(ctx context.Context, all *collector) error {
	every := &autoscaling.DescribeAutoScalingGroupsInput{}
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(c.groupAPI, every)
	return paging.Each(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		for _, g := range page.AutoScalingGroups {
			tags := resource.Tags{}
			for _, tag := range g.Tags {
				tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
			deleting := aws.ToString(g.Status) != "" // a group has a status only then
			input := &autoscaling.DeleteAutoScalingGroupInput{
				AutoScalingGroupName: g.AutoScalingGroupName, ForceDelete: new(true),
			}
			id := resource.GroupID(aws.ToString(g.AutoScalingGroupName))
			all.add(id, tags, deleting, func(ctx context.Context) error {
				_, err := c.groupAPI.DeleteAutoScalingGroup(ctx, input)
				return err
			})
		}
	})
}

// listTemplates covers the versions that the stack added, which go with their template.
func (c clients) listTemplates(ctx context.Context, all *collector) error {
	pages := ec2.NewDescribeLaunchTemplatesPaginator(c.templateAPI, &ec2.DescribeLaunchTemplatesInput{})
	return paging.Each(ctx, pages, func(page *ec2.DescribeLaunchTemplatesOutput) {
		for _, template := range page.LaunchTemplates {
			id := resource.ID(aws.ToString(template.LaunchTemplateId))
			input := &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: template.LaunchTemplateId}
			all.add(id, ec2api.TagsOf(template.Tags), false, func(ctx context.Context) error {
				_, err := c.templateAPI.DeleteLaunchTemplate(ctx, input)
				return err
			})
		}
	})
}

// listDatabases, like listFileSystems, does not see what is already being deleted.
func (c clients) listDatabases(ctx context.Context, all *collector) error {
	databases, err := c.databases.Databases(ctx)
	for _, d := range databases {
		input := &rds.DeleteDBInstanceInput{
			DBInstanceIdentifier:   new(d.ID.DatabaseName()),
			SkipFinalSnapshot:      new(true),
			DeleteAutomatedBackups: new(true),
		}
		all.add(d.ID, d.TagSet, false, func(ctx context.Context) error {
			_, err := c.databaseAPI.DeleteDBInstance(ctx, input)
			return err
		})
	}
	return err
}

func (c clients) listFileSystems(ctx context.Context, all *collector) error {
	fileSystems, err := c.fileSystems.FileSystems(ctx)
	for _, f := range fileSystems {
		all.add(f.ID, f.TagSet, false, func(ctx context.Context) error {
			_, err := c.fileSystemAPI.DeleteFileSystem(ctx, &efs.DeleteFileSystemInput{FileSystemId: new(string(f.ID))})
			return err
		})
	}
	return err
}
