package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8":            "aé\n",
		"UTF-8 with BOM":   "\xef\xbb\xbfaé\r\n",
		"Windows-1252":     "a\xe9\r",
		"UTF-16LE":         "\xff\xfea\x00\xe9\x00\r\x00\n\x00",
		"UTF-16BE":         "\xfe\xff\x00a\x00\xe9\x00\n",
		"UTF-16LE, no BOM": "a\x00\xe9\x00\n\x00",
	} {
		if got, err := Decode([]byte(data), 1); err != nil || string(got) != "aé\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDecodeDropsOnlyAWholeFence(t *testing.T) {
	for text, want := range map[string]string{
		"\n```yaml\r\na: 1\r\n```\r\n": "\n\na: 1\n",
		"```\n```":                     "\n",
		"```\na: 1\n":                  "```\na: 1\n",
		"a: |\n  ```\n  b\n  ```":      "a: |\n  ```\n  b\n  ```",
	} {
		if got, err := Decode([]byte(text), 1); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if _, err := Read(path, 1); !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), path) != 1 {
		t.Errorf("a missing file gave %v", err)
	}
	for want, data := range map[string]string{"limit of 1 MiB": strings.Repeat("a", 1<<20+1), "binary data": "PK\x03\x04\x14\x00"} {
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
