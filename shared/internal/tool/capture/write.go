package capture

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// FileName is the scenario's, in the folder of a capture.
const FileName = "scenario.yaml"

const (
	seriesFolder = "series"
	header       = "# Written by burstguard capture. Run it with: burstguard simulate scenario.yaml --compare\n" +
		"# A load's \"estimated\" is for how long a limit hid its demand; its series marks those rows.\n"
)

// CheckFolder refuses a folder in which a capture would replace something. It need not exist.
func CheckFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return refuse("--out: %s is a file; name a folder", dir)
	}
	for _, name := range []string{FileName, seriesFolder} {
		switch _, err := os.Lstat(filepath.Join(dir, name)); {
		case err == nil:
			return refuse("--out: %s already exists, and a capture replaces nothing; "+
				"name another folder, or remove it", filepath.Join(dir, name))
		case !errors.Is(err, fs.ErrNotExist):
			return refuse("--out: %w", err)
		}
	}
	return nil
}

// Draft is a hidden folder in which a capture is put together, so that its own folder gets all of it or nothing.
type Draft struct {
	dir, hidden string
	// made means that the capture's folder did not exist.
	made bool
}

// NewDraft proves that the folder can be written to. The caller has to Close the draft.
func NewDraft(dir string) (*Draft, error) {
	if err := CheckFolder(dir); err != nil {
		return nil, err
	}
	_, err := os.Stat(dir)
	d := &Draft{dir: dir, made: err != nil}
	if err = os.MkdirAll(dir, 0o777); err == nil {
		d.hidden, err = os.MkdirTemp(dir, ".capture-")
	}
	if err != nil {
		return nil, refuse("--out: %w", err)
	}
	return d, nil
}

// Close removes whatever was not published.
func (d *Draft) Close() {
	_ = os.RemoveAll(d.hidden) // it holds nothing that a reader would find
	if d.made {
		_ = os.Remove(d.dir) // this fails, as it should, if the folder holds anything
	}
}

// Write publishes the capture, once it has loaded as a scenario. The scenario's own file appears last.
func (c *Capture) Write(ctx context.Context, d *Draft) error {
	text, err := c.out.Marshal()
	if err != nil {
		return err
	}
	err = errors.Join(
		os.Mkdir(filepath.Join(d.hidden, seriesFolder), 0o777),
		os.WriteFile(filepath.Join(d.hidden, FileName), append([]byte(header), text...), 0o666))
	for _, file := range c.files {
		if err == nil {
			err = errors.Join(ctx.Err(), os.WriteFile(filepath.Join(d.hidden, file.path), file.csv(c.from), 0o666))
		}
	}
	if err != nil {
		return fmt.Errorf("writing the capture: %w", err)
	}
	if _, err := scenario.Load(filepath.Join(d.hidden, FileName)); err != nil {
		return fmt.Errorf("the capture does not load, so it is not kept; try naming fewer resources: %w", err)
	}
	if err := errors.Join(ctx.Err(), CheckFolder(d.dir)); err != nil {
		return err
	}
	for _, name := range []string{seriesFolder, FileName} {
		if err := os.Rename(filepath.Join(d.hidden, name), filepath.Join(d.dir, name)); err != nil {
			return fmt.Errorf("writing the capture: %w", err)
		}
	}
	return nil
}
