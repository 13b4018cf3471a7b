package iac

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ReadFile returns a file's bytes. One that is too large is refused by its size, unread.
func ReadFile(path string, maxMiB int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return ReadAll(file, maxMiB)
	case info.Size() > int64(maxMiB)<<20:
		return nil, tooLarge(maxMiB)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// ReadAll is ReadFile for a stream.
func ReadAll(in io.Reader, maxMiB int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, int64(maxMiB)<<20+1))
	if len(data) > maxMiB<<20 {
		return nil, tooLarge(maxMiB)
	}
	return data, err
}

func tooLarge(maxMiB int) error {
	return fmt.Errorf("larger than the size limit of %d MiB; plan a part at a time, with -target", maxMiB)
}
