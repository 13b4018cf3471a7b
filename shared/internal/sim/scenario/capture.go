package scenario

import (
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Capture is what was seen of a real account beside its resources and their loads. It changes no run.
type Capture struct {
	// Region is where the account was read. The simulator has the prices of us-east-1 all the same.
	Region string `yaml:"region"`
	// Unread is what could not be read, or could not be put in a scenario.
	Unread []Unread `yaml:"unread"`
	// Recorded are the balances that AWS reported, to which a comparison holds the model.
	Recorded []Recorded `yaml:"recorded"`
}

// Unread is something that a capture lacks.
type Unread struct {
	What  string `yaml:"what" json:"what"`
	Cause string `yaml:"cause" json:"cause"`
}

// Recorded is the level of one bucket over time.
type Recorded struct {
	Resource resource.ID    `yaml:"resource"`
	Bucket   settings.Limit `yaml:"bucket"`
	// From is the time of the first sample, counted from the start.
	From Duration `yaml:"from"`
	// Level is in percent of a full bucket. Each step is a sample of the five minutes from its time, and does not hold.
	Level Curve `yaml:"level_pct"`
}

func (c *checker) capture(s *Scenario) {
	oneOf(c, "enroll", s.Enroll, settings.Observe, settings.Approve, settings.Auto)
	if s.Capture == nil {
		return
	}
	for i := range s.Capture.Recorded {
		at, r := item("capture.recorded", i), &s.Capture.Recorded[i]
		if _, declared := c.since[r.Resource]; !declared { // cutting a capture down should take one edit
			c.warn(at+".resource", "%.80q is not in the scenario, so its balance is not checked", r.Resource)
		}
		if r.Bucket == "" {
			c.fail(at+".bucket", "is missing; name one, such as %s", settings.CPUCredits)
		}
		oneOf(c, at+".bucket", r.Bucket, settings.CPUCredits, settings.CPUSurplus, settings.VolumeBurst,
			settings.InstanceEBSIOPS, settings.InstanceEBSThroughput, settings.FileSystemBurst)
		const most = 1e6 // launch credits overfill a bucket, and so do those of a larger type that it once was
		c.curve(at+".level_pct", namedCurve{"level_pct", &r.Level, most, "", series.Percent})
	}
}

// Enrolled is the scenario with Enroll written into the tags. It is s itself if Enroll is empty.
func (s *Scenario) Enrolled() *Scenario {
	if s.Enroll == "" {
		return s
	}
	withMode := func(tags resource.Tags, ofWhole string) resource.Tags {
		mode, ceiling := s.Enroll, settings.Settings{Mode: s.Enroll}
		if ofWhole != "" {
			mode = ceiling.TermsFor(resource.Tags{settings.TagMode: ofWhole}).Mode
		}
		all := resource.Tags{settings.TagMode: string(mode)}
		maps.Copy(all, tags)
		return all
	}
	out := *s
	// A member gets no more than its group and a volume than its instance, so that "off" keeps all of a thing out.
	groups, hosts := map[string]string{}, map[resource.ID]string{}
	out.Groups = edited(s.Groups, func(g *Group) {
		if g.Tags != nil {
			g.Tags = withMode(g.Tags, "")
			groups[g.Name] = g.Tags[settings.TagMode]
		}
		if g.TemplateTags != nil {
			g.TemplateTags = withMode(g.TemplateTags, groups[g.Name])
		}
	})
	out.Instances = edited(s.Instances, func(in *Instance) {
		in.Tags = withMode(in.Tags, groups[in.Group])
		hosts[in.ID] = in.Tags[settings.TagMode]
	})
	out.Volumes = edited(s.Volumes, func(v *Volume) { v.Tags = withMode(v.Tags, hosts[v.AttachedTo]) })
	out.Databases = edited(s.Databases, func(d *Database) { d.Tags = withMode(d.Tags, "") })
	out.FileSystems = edited(s.FileSystems, func(f *FileSystem) { f.Tags = withMode(f.Tags, "") })
	out.Caches = edited(s.Caches, func(k *Cache) { k.Tags = withMode(k.Tags, "") })
	out.SearchDomains = edited(s.SearchDomains, func(d *SearchDomain) { d.Tags = withMode(d.Tags, "") })
	out.Timeline = edited(s.Timeline, func(e *Entry) {
		if e.Launch != nil {
			in := *e.Launch
			in.Tags = withMode(in.Tags, groups[in.Group])
			e.Launch = &in
		}
	})
	return &out
}

func edited[T any](items []T, edit func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		edit(&items[i])
	}
	return items
}

// Adopt runs the scenario under settings that were written for a real account. Their ARNs name nothing in the
// simulated one, so a right that they give for some resources is given for all, and notices stay in the stack's topics.
func (s *Scenario) Adopt(written *settings.Settings) {
	adopted := *written
	widen := func(arns *[]string, all string) {
		if len(*arns) > 0 {
			*arns = []string{all}
		}
	}
	widen(&adopted.OptIns.TargetGroups, "arn:aws:elasticloadbalancing:*:*:targetgroup/*")
	widen(&adopted.OptIns.KMSKeys, "arn:aws:kms:*:*:key/*")
	widen(&adopted.OptIns.LaunchTemplates, "arn:aws:ec2:*:*:launch-template/*")
	widen(&adopted.OptIns.PassRoles, "arn:aws:iam::*:role/*")
	adopted.Channels = settings.Channels{}
	s.Settings = &adopted
}
