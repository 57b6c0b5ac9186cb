// Package tree is the file system that input is read from: the disk, or something that stands in for it.
package tree

import (
	"bytes"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/finding"
)

// An FS takes paths as the operating system does, absolute or from the working folder, which [fs.FS] cannot.
// It is safe for concurrent use.
type FS interface {
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	Open(path string) (io.ReadCloser, error)
	// ReadFile refuses what is not a regular file of at most limit bytes.
	ReadFile(path string, limit int64) ([]byte, error)
	// RealPath returns the one absolute name of the file at path, as far as it can be told.
	RealPath(path string) string
}

// Disk is the operating system's files.
type Disk struct {
	// Edited holds texts to read in place of the files of those names.
	Edited map[string][]byte
}

// Stat follows links.
func (Disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// ReadDir sorts the entries by name.
func (Disk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// Open also opens a pipe.
func (d Disk) Open(path string) (io.ReadCloser, error) {
	if text, isEdited := d.Edited[path]; isEdited {
		return io.NopCloser(bytes.NewReader(text)), nil
	}
	return os.Open(path)
}

// ReadFile holds only what is on disk to the limit.
func (d Disk) ReadFile(path string, limit int64) ([]byte, error) {
	if text, isEdited := d.Edited[path]; isEdited {
		return text, nil
	}
	return limits.ReadFile(path, limit)
}

// RealPath resolves links.
func (Disk) RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// IsFolder follows links.
func IsFolder(files FS, path string) bool {
	info, err := files.Stat(path)
	return err == nil && info.IsDir()
}

// Up yields path and then each folder above it.
func Up(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; yield(at) && at != filepath.Dir(at); {
			at = filepath.Dir(at)
		}
	}
}

// Below returns the way from folder down to path, and whether there is one. Both must be clean.
func Below(folder, path string) (string, bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// DidYouMean suggests what a path that does not exist was meant to be, or returns "".
func DidYouMean(files FS, path string) string {
	entries, _ := files.ReadDir(filepath.Dir(path))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if name := finding.Closest(filepath.Base(path), names); name != "" && name != filepath.Base(path) {
		return "did you mean " + filepath.Join(filepath.Dir(path), name) + "?"
	}
	return ""
}
