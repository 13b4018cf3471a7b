package cli

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

// TestPagesInABrowser has Chromium lay each page out, on a desktop and on a phone, and inspect it from a frame.
func TestPagesInABrowser(t *testing.T) {
	browser := os.Getenv("BURSTGUARD_BROWSER")
	if browser == "" {
		t.Skip("BURSTGUARD_BROWSER does not name Chromium; see make browser")
	}
	shots := cmp.Or(os.Getenv("BURSTGUARD_SCREENSHOTS"), t.TempDir())
	verdict := regexp.MustCompile(`(?s)<output>(.*)</output>`)
	for name, d := range drawPages(t) {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case "/inspect":
					fmt.Fprint(w, `<!doctype html><output></output><iframe src="page" width="1200"></iframe><iframe src="page" width="390"></iframe>`,
						`<script src="inspect.js"></script>`)
				case "/inspect.js":
					http.ServeFile(w, r, "testdata/inspect.js")
				case "/page":
					http.ServeFile(w, r, d.path)
				case "/favicon.ico":
				default:
					t.Errorf("the page asked for %s", r.URL)
				}
			}))
			defer server.Close()
			dom := chromium(t, browser, "--dump-dom", server.URL+"/inspect")
			if found := verdict.FindStringSubmatch(dom); found == nil || found[1] != "sound" {
				t.Errorf("the inspection gave:\n%s", html.UnescapeString(dom))
			}
			shot := filepath.Join(shots, name+".png")
			chromium(t, browser, "--screenshot="+shot, "--window-size=1200,1700", "--hide-scrollbars", "file://"+d.path)
			if _, err := os.Stat(shot); err != nil {
				t.Error(err)
			}
		})
	}
}

func chromium(t *testing.T, browser string, args ...string) string {
	t.Helper()
	args = append(args, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 { // Chromium's sandbox does not start as root
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, browser, args...).Output()
	if err != nil {
		t.Fatalf("running %s: %v", browser, err)
	}
	return string(out)
}
