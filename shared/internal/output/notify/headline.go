package notify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// headline says what is wrong with a case's resource, and where the fix stands.
func headline(c *casefile.Case) string {
	standing := Standing(c)
	if trouble(c) == "" {
		return fmt.Sprintf("%s: %s.", c.Resource, standing)
	}
	if tense(c) == "was" && lacksFix(c) && wantedOf(c) != casefile.WantNothing { // the past tense would say it is over
		return fmt.Sprintf("%s still has no fix for its shortage of %s: %s.", c.Resource, supplyOf(c), standing)
	}
	return fmt.Sprintf("%s %s %s: %s.", c.Resource, tense(c), trouble(c), standing)
}

// subjectOf is the headline for a subject line, of which SNS takes under 100 characters.
func subjectOf(c *casefile.Case, wanted casefile.Wanted) string {
	news := string(wanted)
	if wanted == casefile.WantNothing {
		news = briefStanding(c) + ", " + news
	}
	if c.DryRun {
		news = "dry run"
	}
	if harm := applicationHarm(c); harm != "" {
		return fmt.Sprintf("%s application %s: %s", c.Resource, harm, news)
	}
	kindOfChange, _, _ := strings.Cut(strings.TrimPrefix(Change(c), "the "), " ")
	return fmt.Sprintf("%s %s: %s", c.Resource, cmp.Or(trouble(c), kindOfChange), news)
}

// applicationHarm completes "the application …", if its own metric brings bad news of a change that is in place.
func applicationHarm(c *casefile.Case) string {
	switch {
	case !c.ApplicationSuffers() || c.WentBack():
		return ""
	case c.Application.Trend == casefile.TrendWorse:
		return "got worse"
	}
	return "did not recover"
}

// supplies name what each limit rations.
var supplies = map[settings.Limit]string{
	settings.CPUCredits:            "CPU credits",
	settings.CPUCeiling:            "CPU",
	settings.VolumeBurst:           "burst balance",
	settings.VolumeIOPS:            "IOPS",
	settings.VolumeThroughput:      "throughput",
	settings.InstanceEBSIOPS:       "EBS IOPS",
	settings.InstanceEBSThroughput: "EBS bandwidth",
	settings.NetworkIn:             "inbound bandwidth",
	settings.NetworkOut:            "outbound bandwidth",
	settings.NetworkFlow:           "bandwidth per flow",
	settings.NetworkPackets:        "packet rate",
	settings.NetworkConnections:    "connections",
	settings.NetworkGateway:        "gateway capacity",
	settings.FileSystemBurst:       "burst credits",
	settings.FileSystemThroughput:  "throughput",
}

func supplyOf(c *casefile.Case) string {
	return cmp.Or(supplies[c.Limit], strings.ReplaceAll(string(c.Limit), "-", " "), "capacity")
}

// trouble completes "the resource is …". It is empty for a change that answers no trouble.
func trouble(c *casefile.Case) string {
	supply := supplyOf(c)
	switch {
	case c.Reverses():
		return ""
	case c.Origin == casefile.FromBudget:
		return "over budget"
	case c.Action.Lowers() && c.Plan.After.MonthlyUSD > c.Plan.Before.MonthlyUSD && c.Plan.After.CoveredUSD > 0:
		return "overpaying" // it moves up, onto a commitment
	case c.Action.Lowers():
		return "oversized"
	case c.Action == settings.Delete:
		return "idle"
	case c.Action == settings.Evacuate:
		return "under a Spot notice"
	case c.Finding.Summary == "":
		return ""
	case c.Limit == settings.CPUSurplus:
		return "paying for CPU credits"
	case c.Finding.Status == casefile.Costly:
		return "overpaying"
	case c.Limit == settings.Quota:
		return "running out"
	case c.Finding.Status == casefile.Throttled:
		return "throttled on " + supply
	}
	return "low on " + supply
}

// tense does not claim that a trouble lasts, once it has been answered or its finding is old.
func tense(c *casefile.Case) string {
	switch {
	case !c.Progress.LandedAt.IsZero(), c.State == casefile.Resolved, c.State == casefile.Expired, findingIsOld(c):
		return "was"
	case c.Finding.Confidence == casefile.Low:
		return "may be"
	}
	return "is"
}

// Change names what a case does.
func Change(c *casefile.Case) string {
	before, after := c.Plan.Before.Config, c.Target().Config
	switch means := c.Operation(); {
	case means == settings.Delete:
		return "the deletion"
	case means == settings.Evacuate:
		return "the evacuation"
	case means == settings.RequestQuota:
		return "the request for " + after.String()
	case after == resource.Config{}:
		return "the change"
	case after.Stopped:
		return "the stop"
	case before.Stopped:
		return "the restart"
	case c.Reverses():
		return "the return to " + after.String()
	case c.Action == settings.PreWarm:
		return "the pre-warm to " + after.String()
	case means == settings.Unlimited:
		return fmt.Sprintf("the switch to %s credits", after.CreditMode)
	case means == settings.Resize && after.Type != before.Type:
		return "the resize to " + string(after.Type)
	case means == settings.ResizeDatabase:
		return "the resize to " + string(after.Database.Class)
	case means == settings.ModifyDatabase:
		return "the change of its storage to " + after.Database.Storage.String()
	case means == settings.UpdateTemplate:
		return "the change of its launch template to " + after.String()
	case means == settings.RefreshGroup:
		return "the replacement of its members with " + after.String()
	}
	return "the change to " + after.String()
}

// standings complete "the change …", in full and for a subject line.
var standings = map[casefile.State]struct{ full, brief string }{
	casefile.AwaitingApproval: {"needs approval", "needs approval"},
	casefile.Waiting:          {"has to wait", "waiting"},
	casefile.Applying:         {"is under way", "under way"},
	casefile.Verifying:        {"has been made", "changed"},
	casefile.Recovering:       {"went wrong, and is being taken back", "going back"},
	casefile.Advised:          {"is advised, and has not been made", "advice"},
	casefile.Refused:          {"was refused", "refused"},
	casefile.Rejected:         {"was rejected", "rejected"},
	casefile.Expired:          {"was called off", "called off"},
	casefile.Resolved:         {"is done", "done"},
	casefile.Ineffective:      {"did not settle it", "not settled"},
	casefile.RolledBack:       {"was taken back", "taken back"},
	casefile.Failed:           {"failed", "failed"},
}

// Standing says in plain words where a case's change stands, such as "the resize to m5.large needs approval".
func Standing(c *casefile.Case) string {
	switch {
	case c.Operation() == casefile.Advise:
		return "burstguard has advice, and has changed nothing"
	case c.DryRun:
		return Change(c) + " was only a dry run"
	case c.State == casefile.Resolved && c.Operation() == settings.RequestQuota:
		return Change(c) + " was answered"
	case leftUnproven(c):
		return Change(c) + " was made, but could not be checked"
	}
	return Change(c) + " " + standings[c.State].full
}

func briefStanding(c *casefile.Case) string {
	switch {
	case leftUnproven(c):
		return "unchecked"
	case c.State == casefile.Verifying && c.Operation() == settings.RequestQuota:
		return "requested"
	}
	return standings[c.State].brief
}

// leftUnproven reports whether a case made its change, and ended with no verdict on it.
func leftUnproven(c *casefile.Case) bool {
	return c.State == casefile.Expired && !c.Progress.LandedAt.IsZero()
}
