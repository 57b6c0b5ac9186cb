package fetch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A cache keeps each download in a folder named by its digest, which never changes once it is there,
// and for each source a file with the path and the seal of its latest download.
// So runs can share it without locks.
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
	text, _ := os.ReadFile(c.pointer(key)) // without one, there is no seal
	relative, seal, _ := strings.Cut(string(text), "\n")
	path = filepath.Join(c.dir, relative)
	return path, seal != "" && filepath.IsLocal(relative) && sealOf(path) == seal
}

// sealOf tells a download from what is left of one: a file by its content, a folder by its files' names and sizes.
func sealOf(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var info fs.FileInfo
				if info, err = entry.Info(); err == nil {
					content = fmt.Appendln(content, name, info.Size())
				}
			}
			return err
		})
	}
	if err != nil {
		return ""
	}
	return digestOf(content)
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
	kept, seal := filepath.Join(c.dir, digest), sealOf(filepath.Join(folder, path))
	isIntact := func() bool { return os.Rename(folder, kept) == nil || sealOf(filepath.Join(kept, path)) == seal }
	if !isIntact() {
		_ = os.Rename(kept, folder+"-damaged") // unless another run has
		if _ = os.RemoveAll(folder + "-damaged"); !isIntact() {
			return "", fmt.Errorf("%s is damaged, and cannot be replaced", kept)
		}
	}
	pointer := filepath.Join(digest, path) + "\n" + seal
	return filepath.Join(kept, path), schemas.WriteFile(c.pointer(key), []byte(pointer), 0o600)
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
