package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func TestPatchWritesWhatTheStackHasInPlace(t *testing.T) {
	dir := t.TempDir()
	save := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(simtest.Expand(text)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("main.tf", `resource "aws_ebs_volume" "data" { type = "gp2" }`)
	save("terraform.tfstate", `{"version": 4, "resources": [{"mode": "managed", "type": "aws_ebs_volume", "name": "data",
		"instances": [{"attributes": {"id": "$V1", "type": "gp2", "size": 100}}]}]}`)
	patch := "patch --dir " + dir + " "
	o := newOperator(t, awaiting, time.Hour)
	wantListed := func(text string) {
		t.Helper()
		o.run(exitOK, patch, text)
		save("cases.json", o.run(exitOK, "cases --json"))
		o.run(exitOK, patch+"--cases "+filepath.Join(dir, "cases.json"), text)
	}
	wantListed("No fix is in place")
	o.run(exitOK, patch+string(o.cases("--resource $V1 --state awaiting-approval")[0].ID), `type = "gp3"`)

	o.run(exitOK, "approve $V1 --yes")
	o.Until(4 * time.Hour)
	wantListed(`type = "gp3"`)

	o.run(exitOK, "undo $V1 --yes")
	o.Until(6 * time.Hour)
	wantListed("No fix is in place")
}
