package fetch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A cache keeps each download in a folder named by its digest, which never changes once it is there,
// and for each source a file with the path of its latest download. So runs can share it without locks.
type cache struct{ dir string }

func newCache(dir string) cache {
	if dir == "" {
		return cache{}
	}
	// The folder itself may not be there yet.
	return cache{filepath.Join(tree.Disk{}.RealPath(filepath.Dir(dir)), filepath.Base(dir))}
}

func digestOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (c cache) pointer(key string) string {
	return filepath.Join(c.dir, "latest", digestOf([]byte(key)))
}

func (c cache) find(key string) (path string, isCached bool) {
	if c.dir == "" {
		return "", false
	}
	relative, err := os.ReadFile(c.pointer(key))
	path = filepath.Join(c.dir, string(relative))
	return path, err == nil && filepath.IsLocal(string(relative)) && isIntact(path)
}

// isIntact holds a file to the digest that its folder is named for. Of a checkout it asks only that it is there.
func isIntact(path string) bool {
	content, err := os.ReadFile(path)
	if err != nil {
		return tree.IsFolder(tree.Disk{}, path)
	}
	return strings.HasPrefix(filepath.Base(filepath.Dir(path)), digestOf(content))
}

func (c cache) keep(key string, write func(folder string) (digest, path string, err error)) (string, error) {
	if c.dir == "" {
		return "", errors.New("there is no folder for a cache: set HOME or XDG_CACHE_HOME")
	}
	// What needed the user's credentials is for the user alone.
	if err := os.MkdirAll(filepath.Dir(c.pointer(key)), 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(c.dir, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	digest, path, err := write(folder)
	if err != nil {
		return "", err
	}
	kept := filepath.Join(c.dir, digest)
	if err := os.Rename(folder, kept); err != nil && !isIntact(filepath.Join(kept, path)) {
		if err := os.Rename(filepath.Join(folder, path), filepath.Join(kept, path)); err != nil {
			return "", err
		}
	}
	return filepath.Join(kept, path), schemas.WriteFile(c.pointer(key), []byte(filepath.Join(digest, path)), 0o600)
}

// keepFile is a download's way to write one file.
func keepFile(folder, name string, content []byte) (digest, path string, err error) {
	return digestOf(content) + "-" + name, name, os.WriteFile(filepath.Join(folder, name), content, 0o600)
}

// DownloadOf returns the folder of the download that a real path lies in, or "" if it is not in the cache.
func (f *Fetcher) DownloadOf(path string) string {
	relative, isCached := tree.Below(f.cache.dir, path)
	if f.cache.dir == "" || !isCached {
		return ""
	}
	digest, _, _ := strings.Cut(relative, string(filepath.Separator))
	return filepath.Join(f.cache.dir, digest)
}

// Over returns files, which may be those of another revision, with the local copies of remote sources among them.
func (f *Fetcher) Over(files tree.FS) tree.FS {
	var folders []string
	if f.cache.dir != "" {
		folders = append(folders, f.cache.dir)
	}
	for _, local := range f.local {
		if _, err := files.Stat(local.path); err != nil {
			folders = append(folders, local.path)
		}
	}
	return tree.Mounted(files, folders...)
}

// TopOf returns the folder of the download, or of the user's local copy, that a real path lies in.
func (f *Fetcher) TopOf(path string) string {
	for _, local := range slices.Backward(f.local) {
		if _, isInside := tree.Below(local.path, path); isInside {
			return local.path
		}
	}
	return f.DownloadOf(path)
}
