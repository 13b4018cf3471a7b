package reference

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/settings"
)

var stack = settings.Stack{Name: settings.DefaultName, Partition: "aws", Region: "us-east-1", Account: "123456789012"}

var readVerb = regexp.MustCompile(`:(Describe|List|Get)`)

// plainRead is false for the reading of a secret, which is worth naming.
func plainRead(action string) bool {
	return readVerb.MatchString(action) && !strings.HasPrefix(action, "secretsmanager:")
}

// optIns each give rights of their own to the actions that are enabled.
var optIns = []struct {
	key string
	set func(*settings.Settings)
}{
	{"rights.target_groups", func(s *settings.Settings) { s.OptIns.TargetGroups = []string{"*"} }},
	{"rights.kms_keys", func(s *settings.Settings) { s.OptIns.KMSKeys = []string{"*"} }},
	{"rights.launch_templates", func(s *settings.Settings) { s.OptIns.LaunchTemplates = []string{"*"} }},
	{"rights.pass_roles", func(s *settings.Settings) { s.OptIns.PassRoles = []string{"*"} }},
	{"placement_group", func(s *settings.Settings) { s.Policies = []settings.Policy{{PlacementGroup: "group"}} }},
	{"veto_document", func(s *settings.Settings) { s.Policies = []settings.Policy{{VetoDocument: "veto"}} }},
	{"spot.checkpoint_document", func(s *settings.Settings) { s.Spot = &settings.Spot{CheckpointDocument: "save"} }},
	{"channels", func(s *settings.Settings) {
		s.Channels = settings.Channels{Webhook: &settings.Webhook{Secret: "hook"}, KMSKeys: []string{"*"}}
	}},
}

func TestTheReferenceHasEveryRight(t *testing.T) {
	always := writesOf(settings.Default())
	lines := []string{"- In every mode: " + always.beyond(always.common())}
	add := func(key string, s *settings.Settings, base writes) {
		if more := writesOf(s).beyond(base); more != "" {
			lines = append(lines, "- `"+key+"`: "+more)
		}
	}
	for _, action := range settings.Actions() {
		add(string(action), enabling(action), always)
	}
	for _, optIn := range optIns {
		s := enabling(settings.Actions()...)
		optIn.set(s)
		add(optIn.key, s, writesOf(enabling(settings.Actions()...)))
	}
	sweeps := settings.Default()
	sweeps.Sweep.Mode, sweeps.Sweep.Delete = settings.Auto, nil
	source := readSource(t, "shared/settings")
	for _, kind := range source.choices("ZombieKind") {
		sweeps.Sweep.Delete = append(sweeps.Sweep.Delete, settings.ZombieKind(kind))
	}
	add("sweep.delete", sweeps, always)
	common, _ := always.common().holders()
	shared := "Every function but `deliver` has " + Codes(common, "and") + "."
	Keep(t, "rights.md", "functions", shared+"\n\n"+strings.Join(lines, "\n"))
}

func TestTheReferenceHasOperatorsRights(t *testing.T) {
	viewer := allowed(settings.ViewerRights(stack))
	approver := allowed(settings.ApproverRights(stack))
	Keep(t, "rights.md", "operators", strings.Join([]string{
		"- `Viewer` has scan's reads, and " + Codes(without(viewer, settings.ScanRights()), "and") + ".",
		"- `Approver` adds " + Codes(without(approver, viewer), "and") + ".",
		"- `enroll` needs `Viewer`, and " + Codes(allowed(settings.EnrollRights(stack)), "and") + ".",
		"- `uninstall` needs `Approver`, and " + Codes(allowed(settings.UninstallRights(stack)), "and") + ".",
	}, "\n"))
	var services []string
	for _, action := range settings.ScanRights() {
		service, _, _ := strings.Cut(action, ":")
		services = append(services, service)
	}
	Keep(t, "rights.md", "scan", "It only reads, from "+Codes(slices.Compact(services), "and")+".")
}

// enabling gives settings in auto mode under which only these actions are taken.
func enabling(actions ...settings.Action) *settings.Settings {
	s := settings.Default()
	s.Mode = settings.Auto
	for _, action := range settings.Actions() {
		s.Actions[action] = settings.Off
	}
	for _, action := range actions {
		s.Actions[action] = settings.Auto
	}
	s.Budget = &settings.Budget{NonProduction: map[string][]string{"env": {"dev"}}}
	return s
}

// grant is an action in one statement, since two statements may allow it under different conditions.
type grant struct {
	function    settings.Function
	sid, action string
}

// writes are the grants of all functions, but for plain reads.
type writes []grant

func writesOf(s *settings.Settings) (w writes) {
	for _, function := range s.Functions() {
		for _, statement := range s.Rights(function, stack) {
			for _, action := range statement.Actions {
				if !statement.Deny && !plainRead(action) {
					w = append(w, grant{function, statement.Sid, action})
				}
			}
		}
	}
	return w
}

// common is the part of w that every function has.
func (w writes) common() writes {
	return slices.DeleteFunc(slices.Clone(w), func(g grant) bool {
		return slices.ContainsFunc(settings.Functions(), func(function settings.Function) bool {
			return !slices.Contains(w, grant{function, g.sid, g.action})
		})
	})
}

// holders gives each action, in order, and the functions that have it.
func (w writes) holders() (actions []string, holders map[string][]string) {
	holders = map[string][]string{}
	for _, g := range w {
		if holders[g.action] == nil {
			actions = append(actions, g.action)
		}
		if !slices.Contains(holders[g.action], string(g.function)) {
			holders[g.action] = append(holders[g.action], string(g.function))
		}
	}
	return actions, holders
}

// beyond says what w has that base lacks. Functions that gain the same action are named together.
func (w writes) beyond(base writes) string {
	actions, holders := without(w, base).holders()
	gains := map[string][]string{}
	var groups []string
	for _, action := range actions {
		group := strings.Join(holders[action], ", ")
		if gains[group] == nil {
			groups = append(groups, group)
		}
		gains[group] = append(gains[group], action)
	}
	for i, group := range groups {
		groups[i] = "`" + strings.Join(gains[group], "`, `") + "` (" + group + ")"
	}
	return strings.Join(groups, "; ")
}

func allowed(statements []settings.Statement) (actions []string) {
	for _, statement := range statements {
		if !statement.Deny {
			actions = append(actions, statement.Actions...)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

func without[S ~[]T, T comparable](all, unwanted S) S {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(unwanted, item) })
}
