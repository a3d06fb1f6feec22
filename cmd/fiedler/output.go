package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// standardStream, in place of a file's name, means standard input or output.
const standardStream = "-"

// output is a file that appears whole or not at all.
type output struct {
	io.Writer
	file *os.File // Nil for standard output.
	path string   // What Commit renames the file to; empty if it is written in place.
}

// createOutput opens a draft beside path. Call it before the work, so that a
// wrong path costs nothing, and defer Discard. An empty path gives a nil output.
func (a *app) createOutput(path string) (*output, error) {
	switch path {
	case "":
		return nil, nil
	case standardStream:
		return &output{Writer: a.stdout}, nil
	}
	out, err := createDraft(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w", path, cause.Err)
	}
	return out, err
}

func createDraft(path string) (*output, error) {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() { // A pipe or a device cannot be replaced.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &output{Writer: file, file: file}, err
	}
	mode := fs.FileMode(0o666)
	if err == nil {
		mode = old.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".fiedler-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return &output{Writer: file, file: file, path: path}, err
}

// Commit puts the file in its place.
func (o *output) Commit() error {
	if o.file == nil {
		return nil
	}
	if err := o.file.Close(); err != nil || o.path == "" {
		return err
	}
	return os.Rename(o.file.Name(), o.path)
}

// fill writes the file and commits it. It accepts a nil output.
func (o *output) fill(write func(io.Writer) error) error {
	if o == nil {
		return nil
	}
	if err := write(o); err != nil {
		return err
	}
	return o.Commit()
}

// Discard removes the draft, unless it was committed. It accepts a nil output.
func (o *output) Discard() {
	if o == nil || o.file == nil {
		return
	}
	_ = o.file.Close()
	if o.path != "" {
		_ = os.Remove(o.file.Name())
	}
}

// refuseOverwrite keeps a flag from writing over another file of the same command.
func refuseOverwrite(flag, path string, others ...string) error {
	for _, other := range others {
		if path != "" && (filepath.Clean(path) == filepath.Clean(other) || sameFile(path, other)) {
			return usagef("%s would overwrite %s: choose another file", flag, other)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second) && first.Mode().IsRegular()
}
