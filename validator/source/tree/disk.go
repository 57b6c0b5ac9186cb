package tree

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fleetvet/fleetvet/schemas/limits"
)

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

// LargestCached is the size of the largest file that a cached disk keeps, while it keeps less than mostCached.
const LargestCached, mostCached = 64 << 10, 32 << 20

// Cached returns the disk for one run, in which renderers and a base ask about the same files many times.
// What it returns is shared, and must not be modified.
func (d Disk) Cached() FS {
	working, _ := os.Getwd() // without one, no relative path can be read either
	return &cachedDisk{Disk: d, working: working}
}

type cachedDisk struct {
	Disk
	working string
	// These are by absolute path.
	listings, texts, realPaths sync.Map
	size                       atomic.Int64
}

func (c *cachedDisk) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.working, path)
}

// key is empty where ".." may follow a link, and so lead elsewhere than the absolute path does.
func (c *cachedDisk) key(path string) string {
	if _, isEdited := c.Edited[path]; isEdited || strings.Contains(path, "..") {
		return ""
	}
	return c.absolute(path)
}

func (c *cachedDisk) ReadDir(path string) ([]fs.DirEntry, error) {
	key := c.key(path)
	if known, isKnown := c.listings.Load(key); isKnown {
		return known.([]fs.DirEntry), nil
	}
	entries, err := c.Disk.ReadDir(path)
	if err == nil && key != "" {
		c.listings.Store(key, entries)
	}
	return entries, err
}

func (c *cachedDisk) Open(path string) (io.ReadCloser, error) {
	if known, isKnown := c.texts.Load(c.key(path)); isKnown {
		return io.NopCloser(bytes.NewReader(known.([]byte))), nil
	}
	return c.Disk.Open(path)
}

func (c *cachedDisk) ReadFile(path string, limit int64) ([]byte, error) {
	key := c.key(path)
	if known, isKnown := c.texts.Load(key); isKnown && int64(len(known.([]byte))) <= limit {
		return known.([]byte), nil
	}
	text, err := c.Disk.ReadFile(path, limit)
	if err == nil && key != "" && len(text) <= LargestCached && c.size.Add(int64(cap(text))) <= mostCached {
		text = slices.Clip(text)
		c.texts.Store(key, text)
	}
	return text, err
}

// RealPath need not look at every folder on the way to what a listing has shown to be no link.
func (c *cachedDisk) RealPath(path string) string {
	path = c.absolute(path)
	if known, isKnown := c.realPaths.Load(path); isKnown {
		return known.(string)
	}
	folder, name, resolved := filepath.Dir(path), filepath.Base(path), ""
	listing, _ := c.listings.Load(folder)
	entries, _ := listing.([]fs.DirEntry)
	byName := func(entry fs.DirEntry, name string) int { return strings.Compare(entry.Name(), name) }
	if i, isListed := slices.BinarySearchFunc(entries, name, byName); isListed && entries[i].Type()&^fs.ModeDir == 0 {
		resolved = filepath.Join(c.RealPath(folder), name)
	} else {
		resolved = c.Disk.RealPath(path)
	}
	c.realPaths.Store(path, resolved)
	return resolved
}
