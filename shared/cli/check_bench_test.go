//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkCheck checks a plan in which every resource is updated, and is written out four times as Terraform does.
// The memory is all that the process has taken from the system.
func BenchmarkCheck(b *testing.B) {
	for _, count := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			path := writeLargePlan(b, count)
			start := processorTime(b)
			for b.Loop() {
				a := &app{stdout: io.Discard, stderr: os.Stderr}
				if code := a.run(b.Context(), []string{"check", "--json", path}); code != exitOK {
					b.Fatalf("check exited with %d", code)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB")
			took := (processorTime(b) - start) / time.Duration(b.N)
			b.ReportMetric(took.Seconds(), "CPU-s")
			if scale := count / 5_000; took > time.Duration(scale)*2*time.Second || memory.Sys > uint64(scale)*300e6 {
				b.Errorf("took %s and %d MB; the target is 2 s and 300 MB for each 5,000", took, memory.Sys/1e6)
			}
			if info, err := os.Stat(path); err == nil {
				b.ReportMetric(float64(info.Size())/1e6, "MB-of-plan")
			}
		})
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// largePlanValues gives each five resources an instance, a volume, their attachment, a database and a security group.
func largePlanValues(i int, after bool) (kind, values string) {
	n, types := i/5, []string{"t3.micro", "t3.large", "m5.large", "c6i.xlarge", "t2.small", "r6g.large", "t4g.medium"}
	step := 0
	if after {
		step = 1
	}
	switch i % 5 {
	case 0:
		return "aws_instance", fmt.Sprintf(`"id":"i-%017x","instance_type":%q,"root_block_device":[{"volume_id":"vol-1%016[1]x",`+
			`"volume_type":"gp2","volume_size":%[3]d,"iops":100}]`, n, types[(n+step)%len(types)], 8+n%50)
	case 1:
		return "aws_ebs_volume", fmt.Sprintf(`"id":"vol-%017x","type":%q,"size":%d`, n, []string{"gp2", "gp3"}[step], 100+n%900)
	case 2:
		return "aws_volume_attachment", fmt.Sprintf(`"instance_id":"i-%017x","volume_id":"vol-%017[1]x"`, n)
	case 3:
		return "aws_db_instance", fmt.Sprintf(`"identifier":"db%d","engine":"postgres","instance_class":"db.t3.medium",`+
			`"storage_type":"gp2","allocated_storage":%d`, n, 20+n%200+step)
	}
	return "aws_security_group", fmt.Sprintf(`"id":"sg-%017x"`, n)
}

func writeLargePlan(b *testing.B, count int) string {
	var unrelated strings.Builder
	for i := range 40 {
		fmt.Fprintf(&unrelated, `"unrelated_attribute_%d":"some value",`, i)
	}
	unrelated.WriteString(`"tags":{"Name":"web","env":"prod"},"tags_all":{"Name":"web","env":"prod","team":"shop"},`)
	file, err := os.Create(filepath.Join(b.TempDir(), "plan.json"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	list := func(start, end string, rest func(before, after string) string) {
		fmt.Fprint(out, start)
		for i := range count {
			kind, before := largePlanValues(i, false)
			_, after := largePlanValues(i, true)
			fmt.Fprintf(out, `%s{"address":"%s.r[%d]","mode":"managed","type":%[2]q,"name":"r","index":%[3]d,%s}`,
				strings.Repeat(",", min(i, 1)), kind, i/5, rest("{"+unrelated.String()+before+"}", "{"+unrelated.String()+after+"}"))
		}
		fmt.Fprint(out, end)
	}
	list(`{"format_version":"1.2","planned_values":{"root_module":{"resources":[`, `]}},`,
		func(_, after string) string { return `"values":` + after })
	list(`"prior_state":{"values":{"root_module":{"resources":[`, `]}}},`,
		func(before, _ string) string { return `"values":` + before })
	list(`"resource_changes":[`, `]}`, func(before, after string) string {
		return `"change":{"actions":["update"],"before":` + before + `,"after":` + after + `,"after_unknown":{}}`
	})
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}
