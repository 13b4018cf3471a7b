package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/settings"
)

var (
	fencedBlock   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	inlineCommand = regexp.MustCompile("`(burstguard\\s[^`]+)`")
	fileComment   = regexp.MustCompile(`^# ([\w-]+\.yaml)\n`)
	argumentText  = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	placeholders  = strings.NewReplacer("CASE", "20260302-1a2b3c4d5e", "RESOURCE", "i-0123456789abcdef0")
)

// TestTheGuidesWork follows each page from top to bottom, in a folder with the files of testdata/guides.
//
//   - A yaml block that begins with "# NAME.yaml" is saved under that name. Settings must draw no warning.
//   - In an sh block, a command that needs no account is run. It must succeed, unless its comment is "exits with 1".
//   - A text or diff block after it shows pieces of its output, in order, with "…" for what is left out.
//   - Any other command, in a block or in a sentence, must exist with its flags.
//
// The README's `make demo` takes seconds, so the demo's own test holds that table.
func TestTheGuidesWork(t *testing.T) {
	guides, err := filepath.Glob("../../docs/guides/*.md")
	if err != nil || len(guides) == 0 {
		t.Fatalf("found no guides: %v", err)
	}
	for _, path := range append(guides, "../../README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			page := pageText(t, path)
			r := newGuideReader(t)
			for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
				r.follow(block[1], block[2])
			}
			for _, span := range inlineCommand.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
				r.parse(commandArgs(span[1]))
			}
		})
	}
}

// guideReader does what a page says.
type guideReader struct {
	t        *testing.T
	makefile string
	// printed is the output of the last sh block, and ran whether any of its commands could be run.
	printed string
	ran     bool
}

func newGuideReader(t *testing.T) *guideReader {
	r := &guideReader{t: t, makefile: pageText(t, "../../Makefile")}
	sample := pageText(t, "../../"+settings.FileName)
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/guides")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	r.save(settings.FileName, sample)
	return r
}

func (r *guideReader) follow(language, block string) {
	switch language {
	case "yaml":
		if name := fileComment.FindStringSubmatch(block); name != nil {
			r.save(name[1], block)
		}
	case "sh":
		r.printed, r.ran = "", false
		for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", " ")) {
			r.enter(strings.TrimSpace(line))
		}
	case "text", "diff":
		if r.ran {
			r.expect(block)
		}
	}
}

func (r *guideReader) save(name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
	if name != settings.FileName {
		return
	}
	if rules, err := settings.Load(name); err != nil {
		r.t.Errorf("%v in:\n%s", err, text)
	} else if warnings := rules.Warnings(); len(warnings) > 0 {
		r.t.Errorf("%v in:\n%s", warnings, text)
	}
}

func (r *guideReader) enter(line string) {
	args := commandArgs(placeholders.Replace(line))
	if strings.HasPrefix(line, "make ") && !strings.Contains(r.makefile, "\n"+args[0]+":") {
		r.t.Errorf("%s: there is no such target", line)
	}
	if !strings.HasPrefix(line, "burstguard ") {
		return
	}
	cmd := r.parse(args)
	if cmd == nil {
		return
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
		r.t.Errorf("%s: %v", line, err)
	} else if needsNoAccount(cmd) {
		r.run(line, args)
	}
}

// parse returns the command with its flags set, or nil if there is no such command or flag.
func (r *guideReader) parse(args []string) *cobra.Command {
	cmd, rest, err := (&app{}).root().Find(args)
	if err == nil {
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		err = cmd.ParseFlags(rest)
	}
	if err != nil {
		r.t.Errorf("burstguard %s: %v", strings.Join(args, " "), err)
		return nil
	}
	return cmd
}

func needsNoAccount(cmd *cobra.Command) bool {
	given := cmd.Flags().Changed
	switch cmd.Name() {
	case "demo", "simulate", "decode", "validate", "schema":
		return true
	case "backtest":
		return !given("live-prices")
	case "check":
		return !given("account")
	case "patch":
		return given("cases")
	case "scan", "capture", "doctor":
		return given("policy")
	case "selftest":
		return given("plan")
	default:
		return false
	}
}

func (r *guideReader) run(line string, args []string) {
	want := exitOK
	if strings.HasSuffix(line, "# exits with 1") {
		want = exitFailure
	}
	var stdout, stderr strings.Builder
	a := &app{stdin: strings.NewReader(""), stdout: &stdout, stderr: &stderr} // with no way to connect
	if got := a.run(r.t.Context(), args); got != want {
		r.t.Errorf("%s exited with %d, want %d:\n%s", line, got, want, &stderr)
	}
	if _, target, redirected := strings.Cut(line, " > "); redirected {
		r.save(strings.Fields(target)[0], stdout.String())
	}
	r.printed += stdout.String() + stderr.String()
	r.ran = true
}

// expect finds each piece of what a page shows in the output, however that is wrapped.
func (r *guideReader) expect(shown string) {
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	rest := unwrapped(r.printed)
	for piece := range strings.SplitSeq(shown, "…") {
		var found bool
		if _, rest, found = strings.Cut(rest, unwrapped(piece)); !found {
			r.t.Errorf("the page shows:\n%s\nbut the output is:\n%s", piece, r.printed)
			return
		}
	}
}

// commandArgs are the words after a program's name, up to any comment, pipe or redirection.
func commandArgs(line string) (args []string) {
	for i, word := range argumentText.FindAllString(line, -1) {
		if slices.Contains([]string{"#", "|", ">", "&&"}, word) {
			break
		}
		if i > 0 {
			args = append(args, strings.Trim(word, `'"`))
		}
	}
	return args
}

func pageText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}
