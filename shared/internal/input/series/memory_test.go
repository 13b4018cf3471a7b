package series

import (
	"fmt"
	"runtime"
	"testing"
)

// A file of maxRows has to be read in the heap that a cap of 1 GB leaves, which is under 300 MB.
func TestARowTakesLittleMemory(t *testing.T) {
	const rows, mostPerRow = 50_000, 200
	for name, row := range map[string]string{"epochs": "%d,42\n", "epochs and labels": "%d,42,web\n"} {
		var data []byte
		for i := range rows {
			data = fmt.Appendf(data, row, 1_700_000_000+60*i)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read, err := parse(name, data, Options{})
		runtime.ReadMemStats(&after)
		if err != nil || len(read.Points) != rows {
			t.Fatalf("%s: %d points, and the error %v", name, len(read.Points), err)
		}
		if perRow := (after.TotalAlloc - before.TotalAlloc) / rows; perRow > mostPerRow {
			t.Errorf("%s: a row allocates %d bytes, want at most %d", name, perRow, mostPerRow)
		}
	}
}
