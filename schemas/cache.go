package schemas

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Cache keeps converted OpenAPI documents between runs. Its zero value keeps nothing.
type Cache struct {
	Dir string
	// Warn, if set, hears of an entry that could not be read or written. The run goes on without it.
	Warn func(error)
}

// load returns the entry with that name, or else what fetch returns, which it then keeps.
func (c Cache) load(name string, fetch func() (*Snapshot, error)) (*Snapshot, error) {
	if c.Dir == "" {
		return fetch()
	}
	file := filepath.Join(c.Dir, fmt.Sprintf("%s.v%d.json", name, snapshotVersion))
	snapshot, err := readEntry(file)
	if err == nil {
		return snapshot, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		c.warn(fmt.Errorf("not using the cache entry %s: %w", file, err))
	}
	if snapshot, err = fetch(); err != nil {
		return nil, err
	}
	if err := writeEntry(file, snapshot); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
		c.warn(fmt.Errorf("could not cache the schemas: %w", err))
	}
	return snapshot, nil
}

func (c Cache) warn(err error) {
	if c.Warn != nil {
		c.Warn(err)
	}
}

func readEntry(file string) (*Snapshot, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return DecodeSnapshot(text)
}

func writeEntry(file string, snapshot *Snapshot) error {
	text, err := snapshot.encode()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return WriteFile(file, text, 0o600)
}
