//go:build linux

package emulator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/tool/scan"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	looseVolumes, unusedSnapshots = 1000, 200
	rounds                        = 3
	cpuTarget, memoryTarget       = 0.1, 0.5

	// Snapshots in moto cannot be old, so neither tool is asked for an age.
	anySnapshot = "sweep: {snapshot_age: 1s, keep_newest: false}\n"
	policies    = `policies:
  - {name: volumes, resource: aws.ebs, filters: [{Attachments: []}]}
  - {name: snapshots, resource: aws.ebs-snapshot, filters: [{type: unused}]}
`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// usage is the least that a program took in any round.
type usage struct {
	cpu      time.Duration
	memoryMB float64
}

// measure polls for the peak of memory, because the kernel's figure for a child includes its parent's.
func measure(b *testing.B, env []string, program string, args ...string) (least usage, stdout []byte) {
	for range rounds {
		var out, log bytes.Buffer
		command := exec.CommandContext(b.Context(), program, args...)
		command.Env, command.Stdout, command.Stderr = env, &out, &log
		if err := command.Start(); err != nil {
			b.Fatal(err)
		}
		ended, peakKB := make(chan error, 1), 0.0
		go func() { ended <- command.Wait() }()
		for ; len(ended) == 0; time.Sleep(time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid)) // it may just have ended
			if _, figure, found := bytes.Cut(status, []byte("VmHWM:")); found {
				must(fmt.Sscan(string(figure), &peakKB))
			}
		}
		if err := <-ended; err != nil {
			b.Fatalf("%s: %v\n%s", program, err, &log)
		}
		cpu, memoryMB := command.ProcessState.UserTime()+command.ProcessState.SystemTime(), peakKB*1024/1e6
		least, stdout = usage{min(cmp.Or(least.cpu, cpu), cpu), min(cmp.Or(least.memoryMB, memoryMB), memoryMB)}, out.Bytes()
	}
	return least, stdout
}

func seedZombies(b *testing.B, moto string) (ids []string) {
	client := patientEC2(moto)
	for i := range looseVolumes {
		volume := must(client.CreateVolume(b.Context(), &ec2.CreateVolumeInput{AvailabilityZone: new(zone), Size: new(int32(10))})).VolumeId
		if ids = append(ids, *volume); i < unusedSnapshots {
			ids = append(ids, *must(client.CreateSnapshot(b.Context(), &ec2.CreateSnapshotInput{VolumeId: volume})).SnapshotId)
		}
	}
	time.Sleep(time.Second) // the last snapshot's age
	return slices.Sorted(slices.Values(ids))
}

// BenchmarkBesideCustodian has a scan for zombies and two Cloud Custodian policies find the same zombies in one account.
func BenchmarkBesideCustodian(b *testing.B) {
	for _, program := range []string{"custodian", "moto_server"} {
		if _, err := exec.LookPath(program); err != nil {
			b.Skipf("%s is not on PATH", program)
		}
	}
	dir, moto := b.TempDir(), must(motoURL())
	env := append(awstest.Environment(), "PATH="+os.Getenv("PATH"), "HOME="+dir, "AWS_ENDPOINT_URL="+moto, settings.EnvCloudWatchProtocol+"=json")
	binary, settingsFile, policyFile := filepath.Join(dir, "burstguard"), filepath.Join(dir, settings.FileName), filepath.Join(dir, "policies.yaml")
	if err := cmp.Or(runGo(nil, "build", "-o", binary, "./cmd/burstguard"),
		os.WriteFile(settingsFile, []byte(anySnapshot), 0o600), os.WriteFile(policyFile, []byte(policies), 0o600)); err != nil {
		b.Fatal(err)
	}
	seeded := seedZombies(b, moto)

	ours, output := measure(b, env, binary, "scan", "--only", "zombie", "--json", "--settings", settingsFile)
	theirs, _ := measure(b, env, "custodian", "run", "--dryrun", "--cache-period", "0", "--region", stack.Region, "--output-dir", dir, policyFile)

	var report scan.Report
	var volumes []struct{ VolumeID string }
	var snapshots []struct{ SnapshotID string }
	matches := func(policy string) []byte { return must(os.ReadFile(filepath.Join(dir, policy, "resources.json"))) }
	if err := cmp.Or(json.Unmarshal(output, &report), json.Unmarshal(matches("volumes"), &volumes), json.Unmarshal(matches("snapshots"), &snapshots)); err != nil {
		b.Fatal(err)
	}
	var weFound, theyFound []string
	for _, finding := range report.Findings {
		if finding.Kind == scan.Zombie {
			weFound = append(weFound, string(finding.Resource))
		}
	}
	for _, volume := range volumes {
		theyFound = append(theyFound, volume.VolumeID)
	}
	for _, snapshot := range snapshots {
		theyFound = append(theyFound, snapshot.SnapshotID)
	}
	for tool, found := range map[string][]string{"burstguard": weFound, "custodian": theyFound} {
		if slices.Sort(found); !slices.Equal(found, seeded) {
			b.Errorf("%s found %d resources, which are not the %d zombies", tool, len(found), len(seeded))
		}
	}

	cpu, memory := ours.cpu.Seconds()/theirs.cpu.Seconds(), ours.memoryMB/theirs.memoryMB
	b.Logf("burstguard: %.2f CPU s, %.0f MB; custodian: %.2f CPU s, %.0f MB", ours.cpu.Seconds(), ours.memoryMB, theirs.cpu.Seconds(), theirs.memoryMB)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cpu, "x-cpu")
	b.ReportMetric(memory, "x-memory")
	if cpu > cpuTarget || memory > memoryTarget {
		b.Errorf("a scan took %.2f of the CPU time and %.2f of the memory, and the targets are %v and %v", cpu, memory, cpuTarget, memoryTarget)
	}
}
