package tree

import (
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
)

// Copied is a folder that exists only in memory, and holds files from elsewhere under other names.
// Outside that folder it is the files that it was made from.
type Copied struct {
	files FS
	// Root is a real path at which nothing is.
	Root    string
	origins map[string]string
	// children holds the names in each folder.
	children map[string]map[string]bool
}

// NewCopied takes, by their paths below root, the files that are copied there.
func NewCopied(files FS, root string, origins map[string]string) *Copied {
	c := &Copied{files, root, map[string]string{}, map[string]map[string]bool{root: {}}}
	for name, origin := range origins {
		path := filepath.Join(root, name)
		for c.origins[path] = origin; path != root; path = filepath.Dir(path) {
			if c.children[filepath.Dir(path)] == nil {
				c.children[filepath.Dir(path)] = map[string]bool{}
			}
			c.children[filepath.Dir(path)][filepath.Base(path)] = true
		}
	}
	return c
}

// Origin returns the file that is read for a path.
func Origin(files FS, path string) string {
	if c, isCopied := files.(*Copied); isCopied && c.origins[path] != "" {
		return c.origins[path]
	}
	return path
}

type copiedInfo struct {
	fs.FileInfo
	name string
}

func (i copiedInfo) Name() string { return i.name }

// Stat gives each folder the details of the one that holds Root.
func (c *Copied) Stat(path string) (fs.FileInfo, error) {
	origin := Origin(c, path)
	if c.children[path] != nil {
		origin = filepath.Dir(c.Root)
	}
	info, err := c.files.Stat(origin)
	return copiedInfo{info, filepath.Base(path)}, err
}

// ReadDir sorts the entries by name.
func (c *Copied) ReadDir(path string) (entries []fs.DirEntry, _ error) {
	if c.children[path] == nil {
		return c.files.ReadDir(path)
	}
	for _, name := range slices.Sorted(maps.Keys(c.children[path])) {
		info, err := c.Stat(filepath.Join(path, name))
		if err != nil {
			return nil, err
		}
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	return entries, nil
}

// Open opens the origin.
func (c *Copied) Open(path string) (io.ReadCloser, error) { return c.files.Open(Origin(c, path)) }

// ReadFile reads the origin.
func (c *Copied) ReadFile(path string, limit int64) ([]byte, error) {
	return c.files.ReadFile(Origin(c, path), limit)
}

// RealPath keeps a path below Root, since two copies of a file are two files.
func (c *Copied) RealPath(path string) string {
	if _, isInside := Below(c.Root, filepath.Clean(path)); isInside {
		return filepath.Clean(path)
	}
	return c.files.RealPath(path)
}
