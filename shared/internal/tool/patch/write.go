package patch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write changes every file or none. Each is written beside the old one first, and then renamed over it.
func (r Result) Write() error { return r.write(os.Rename) }

func (r Result) write(rename func(from, to string) error) error {
	var staged []string
	defer func() {
		for _, path := range staged {
			_ = os.Remove(path) // it is gone if it has been renamed
		}
	}()
	for _, f := range r.Files {
		if now, err := os.ReadFile(f.path); err != nil || !bytes.Equal(now, f.Before) {
			return fmt.Errorf("nothing was written, since %s has just changed; run patch again", f.path)
		}
		path, err := stage(f.path, f.After)
		if err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
		staged = append(staged, path)
	}
	for i, f := range r.Files {
		if err := rename(staged[i], f.path); err != nil {
			return errors.Join(err, restore(r.Files[:i]))
		}
	}
	return nil
}

// stage writes text to a new file beside path, with the same mode.
func stage(path string, text []byte) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".burstguard-*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Chmod(info.Mode()), file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func restore(files []File) error {
	var failures []error
	for _, f := range files {
		path, err := stage(f.path, f.Before)
		if err == nil {
			err = os.Rename(path, f.path)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s is left patched: %w", f.path, err))
		}
	}
	return errors.Join(failures...)
}
