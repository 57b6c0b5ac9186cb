package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A Tree is the disk as it would be with a revision checked out: a [tree.FS].
type Tree struct {
	// Root is the real path of the checkout.
	Root string

	disk    tree.FS
	working string
	// entries are keyed by real path.
	entries map[string]*entry
	blobs   *blobs
}

// An entry is a line of `git ls-tree`, and its own [fs.FileInfo].
type entry struct {
	name, mode, id string
	size           int64
	children       []fs.DirEntry
	// isOnDisk is set once the file on disk is known to have the same content.
	isOnDisk atomic.Bool
}

const (
	folderMode    = "040000"
	linkMode      = "120000"
	submoduleMode = "160000"
	mostLinks     = 40
)

var errSubmodule = errors.New("it is in a git submodule, whose files the revision does not hold")

func (e *entry) Name() string       { return e.name }
func (e *entry) Size() int64        { return e.size }
func (e *entry) IsDir() bool        { return e.Mode().IsDir() }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) Sys() any           { return nil }

func (e *entry) Mode() fs.FileMode {
	switch e.mode {
	case folderMode, submoduleMode:
		return fs.ModeDir
	case linkMode:
		return fs.ModeSymlink
	}
	return 0
}

func newTree(disk tree.FS, root, listing string, contents *blobs) *Tree {
	t := &Tree{Root: root, disk: disk, working: disk.RealPath("."), blobs: contents}
	t.entries = map[string]*entry{root: {name: filepath.Base(root), mode: folderMode}}
	t.entries[filepath.Join(root, ".git")] = &entry{name: ".git", mode: folderMode} // which marks the top
	for line := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields, path := strings.Fields(about), filepath.Join(root, filepath.FromSlash(name))
		if parent := t.entries[filepath.Dir(path)]; len(fields) == 4 && parent != nil && t.entries[path] == nil {
			size, _ := strconv.ParseInt(fields[3], 10, 64) // a folder has none
			t.entries[path] = &entry{name: filepath.Base(path), mode: fields[0], id: fields[2], size: size}
			parent.children = append(parent.children, fs.FileInfoToDirEntry(t.entries[path]))
		}
	}
	for _, e := range t.entries {
		slices.SortFunc(e.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return t
}

// Close ends the git process, if one was needed.
func (t *Tree) Close() error { return t.blobs.close() }

// resolve follows links to a real path and its entry, which is nil outside the checkout.
func (t *Tree) resolve(path string, links int) (string, *entry, error) {
	if path = filepath.Clean(path); !filepath.IsAbs(path) {
		path = filepath.Join(t.working, path)
	}
	e := t.entries[path]
	if e == nil && path != filepath.Dir(path) {
		folder, parent, err := t.resolve(filepath.Dir(path), links)
		switch path = filepath.Join(folder, filepath.Base(path)); {
		case err != nil:
			return path, nil, err
		case parent == nil: // a link on disk may lead back in
			path = t.disk.RealPath(path)
			if _, isInside := tree.Below(t.Root, path); isInside {
				return t.resolve(path, links)
			}
		case t.entries[path] == nil:
			return path, nil, fs.ErrNotExist
		}
		e = t.entries[path]
	}
	switch {
	case e != nil && e.mode == submoduleMode:
		return path, nil, errSubmodule
	case e == nil || e.mode != linkMode:
		return path, e, nil
	case links == mostLinks:
		return path, nil, errors.New("too many links")
	}
	text, err := t.blobs.read(e.id)
	if err != nil {
		return path, nil, err
	}
	target := filepath.FromSlash(string(text))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return t.resolve(target, links+1)
}

// at calls one of two functions, by whether a path leads into the checkout.
func at[T any](t *Tree, path string, inside func(string, *entry) (T, error), outside func(string) (T, error),
) (result T, err error) {
	resolved, e, err := t.resolve(path, 0)
	if err == nil && e == nil {
		return outside(resolved)
	} else if err == nil {
		result, err = inside(resolved, e)
	}
	if err != nil {
		err = &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return result, err
}

// RealPath resolves the revision's links.
func (t *Tree) RealPath(path string) string {
	resolved, _, _ := t.resolve(path, 0)
	return resolved
}

// Stat follows links.
func (t *Tree) Stat(path string) (fs.FileInfo, error) {
	return at(t, path, func(_ string, e *entry) (fs.FileInfo, error) { return e, nil }, t.disk.Stat)
}

// ReadDir sorts the entries by name. The slice is shared.
func (t *Tree) ReadDir(path string) ([]fs.DirEntry, error) {
	return at(t, path, func(_ string, e *entry) ([]fs.DirEntry, error) { return e.children, nil }, t.disk.ReadDir)
}

// Open holds the whole file in memory.
func (t *Tree) Open(path string) (io.ReadCloser, error) {
	return at(t, path, func(resolved string, e *entry) (io.ReadCloser, error) {
		text, err := t.content(resolved, e, maxFileSize)
		return io.NopCloser(bytes.NewReader(text)), err
	}, t.disk.Open)
}

const maxFileSize = 512 << 20

// ReadFile refuses what is not a regular file of at most limit bytes.
func (t *Tree) ReadFile(path string, limit int64) ([]byte, error) {
	return at(t, path, func(resolved string, e *entry) ([]byte, error) { return t.content(resolved, e, limit) },
		func(resolved string) ([]byte, error) { return t.disk.ReadFile(resolved, limit) })
}

func (t *Tree) content(path string, e *entry, limit int64) ([]byte, error) {
	switch {
	case e.IsDir():
		return nil, limits.ErrNotRegular
	case e.size > limit:
		return nil, limits.Error(fmt.Sprintf("it is over the limit of %d MB", limit>>20))
	}
	// Most files are on disk as they were, and reading one there is far quicker than asking git.
	if text, err := t.disk.ReadFile(path, e.size); err == nil && (e.isOnDisk.Load() || e.holds(text)) {
		e.isOnDisk.Store(true)
		return text, nil
	}
	return t.blobs.read(e.id)
}

// holds reports whether git would give text the entry's ID.
func (e *entry) holds(text []byte) bool {
	hash := sha1.New()
	if len(e.id) == 2*sha256.Size {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(text))
	hash.Write(text)
	return hex.EncodeToString(hash.Sum(nil)) == e.id
}
