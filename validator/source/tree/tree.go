// Package tree is the file system that input is read from: the disk, or something that stands in for it.
package tree

import (
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"strings"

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
	if strings.HasPrefix(folder, "/") && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, folder) {
		return "", false // as most are, and far quicker
	}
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
