package capture

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// source is a simulated account with no stack, just after its run, that grants what a capture says it needs.
type source struct {
	*sim.World
	scenario *scenario.Scenario
	// truth is how the run went.
	truth *sim.Result
}

func newSource(t testing.TB, text string) source {
	t.Helper()
	s, err := scenario.Parse("source.yaml", []byte(simtest.Expand(text)))
	must(t, err)
	w, err := sim.NewWorld(s, sim.Options{Seed: 1, Without: true})
	must(t, err)
	must(t, w.AdvanceTo(t.Context(), s.EndTime()))
	truth, err := w.Result(t.Context())
	must(t, err)
	must(t, w.AdvanceTo(t.Context(), s.EndTime().Add(lag)))
	from := source{w, s, truth}
	from.grant(Rights())
	return from
}

func (s source) grant(rights []string) {
	s.SetPolicy("reader", []settings.Statement{{Actions: rights, Resources: []string{"*"}}})
}

func (s source) begin(t testing.TB, options Options) (*Capture, error) {
	t.Helper()
	if options.Days == 0 {
		options.Days = int(time.Duration(s.scenario.Duration).Hours() / 24)
	}
	options.Progress = func(string) {}
	return Begin(t.Context(), Account{s.AWS("reader"), account.Region, pace.Clock{Now: s.Now}}, options)
}

// capture returns the scenario as it loads from its folder, and the folder.
func (s source) capture(t testing.TB, options Options) (*scenario.Scenario, string) {
	t.Helper()
	c, err := s.begin(t, options)
	must(t, err)
	dir := filepath.Join(t.TempDir(), "out")
	draft, err := NewDraft(dir)
	must(t, err)
	defer draft.Close()
	must(t, c.Read(t.Context()))
	must(t, c.Write(t.Context(), draft))
	loaded, err := scenario.Load(filepath.Join(dir, FileName))
	must(t, err)
	if len(loaded.Warnings) > 0 {
		t.Errorf("the capture loads with warnings: %q", loaded.Warnings)
	}
	return loaded, dir
}

// everything is the names and the contents of all that a folder holds.
func everything(t testing.TB, dir string) string {
	t.Helper()
	var all strings.Builder
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		all.WriteString(path + "\n")
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, path))
			all.Write(data)
		}
		return err
	}))
	return all.String()
}

func run(t testing.TB, s *scenario.Scenario, without bool) *sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), s, sim.Options{Seed: 1, Without: without})
	must(t, err)
	return result
}
