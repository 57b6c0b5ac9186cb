package schemas

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fleetvet/fleetvet/schemas/limits"
)

// A Cache keeps converted OpenAPI documents between runs. Its zero value keeps nothing.
type Cache struct {
	Dir string
	// Warn, if set, hears of an entry that could not be read or written. The run goes on without it.
	Warn func(error)
}

// find returns the entry with that name, or nil.
func (c Cache) find(name string) (snapshot *Snapshot) {
	if c.Dir == "" || name == "" {
		return nil
	}
	text, err := limits.ReadFile(c.file(name), maxDownload)
	if err == nil {
		snapshot, err = DecodeSnapshot(text)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.warn(fmt.Errorf("not using the cache entry %s: %w", c.file(name), err))
	}
	return snapshot
}

// keep converts an OpenAPI document, and makes it an entry unless the name is empty.
func (c Cache) keep(name string, document []byte) (*Snapshot, error) {
	snapshot, err := readOpenAPI(document)
	if err != nil || c.Dir == "" || name == "" {
		return snapshot, err
	}
	if err := writeEntry(c.file(name), snapshot); err != nil && !errors.Is(err, fs.ErrPermission) &&
		!errors.Is(err, syscall.EROFS) {
		c.warn(fmt.Errorf("could not cache the schemas: %w", err))
	}
	return snapshot, nil
}

func (c Cache) file(name string) string {
	return filepath.Join(c.Dir, fmt.Sprintf("%s.v%d.json", name, versionOfSchemas))
}

func (c Cache) warn(err error) {
	if c.Warn != nil {
		c.Warn(err)
	}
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
