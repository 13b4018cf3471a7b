package reference

import (
	"fmt"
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
	lines := []string{"- In every mode: " + always.beyond(common(always))}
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
	shared := "Every function but `deliver` has " + Codes(common(always)[settings.TriageFunction], "and") + "."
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
	Keep(t, "rights.md", "scan", fmt.Sprintf("It has %d reads, of %s.", len(services), Codes(slices.Compact(services), "and")))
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

// writes are the actions of each function, but for plain reads.
type writes map[settings.Function][]string

func writesOf(s *settings.Settings) writes {
	w := writes{}
	for _, function := range s.Functions() {
		w[function] = slices.DeleteFunc(allowed(s.Rights(function, stack)), plainRead)
	}
	return w
}

// common gives each function only what they all have.
func common(w writes) writes {
	shared := w[settings.TriageFunction]
	for _, actions := range w {
		shared = without(shared, without(shared, actions))
	}
	each := writes{}
	for function := range w {
		each[function] = shared
	}
	return each
}

// beyond says what w has that base lacks. Functions that gain the same action are named together.
func (w writes) beyond(base writes) string {
	holders := map[string][]string{}
	var actions []string
	for _, function := range append(settings.Functions(), settings.DeliverFunction) {
		for _, action := range without(w[function], base[function]) {
			if holders[action] == nil {
				actions = append(actions, action)
			}
			holders[action] = append(holders[action], string(function))
		}
	}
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

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(action string) bool { return slices.Contains(unwanted, action) })
}
