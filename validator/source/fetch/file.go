package fetch

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// File returns the path of what is at a URL.
func (f *Fetcher) File(ctx context.Context, address string) (string, error) {
	if local, isGiven := f.Local(address); isGiven {
		return local, nil
	}
	steps := strings.Split(Shown(address), "/")
	into := func(ctx context.Context, folder string) (digest, name string, err error) {
		content, err := read(ctx, account{}, address)
		if err != nil {
			return "", "", err
		}
		return keepFile(folder, "remote"+path.Ext(Shown(address)), content)
	}
	return f.get(ctx, download{
		key: "file " + address, address: address, isPinned: slices.ContainsFunc(steps, isPinned), into: into,
	})
}

// OptionalFile is File for what may well not exist, such as a catalog's entry. The error is [fs.ErrNotExist] if
// the server has none, or if the cache has none and nothing may be downloaded.
func (f *Fetcher) OptionalFile(ctx context.Context, address string) (string, error) {
	if local, isGiven := f.Local(address); isGiven {
		return local, nil
	}
	const absent = "absent"
	path, err := f.get(ctx, download{
		key: "optional " + address, address: address, isOptional: true,
		into: func(ctx context.Context, folder string) (digest, name string, err error) {
			content, err := read(ctx, account{}, address)
			if errors.Is(err, errNotFound) { // which takes the place of what an earlier run has got
				return keepFile(folder, absent, nil)
			} else if err != nil {
				return "", "", err
			}
			return keepFile(folder, "remote", content)
		},
	})
	if errors.Is(err, ErrNotCached) || filepath.Base(path) == absent {
		return "", fs.ErrNotExist
	}
	return path, err
}
