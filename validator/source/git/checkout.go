package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Top returns the top of the checkout that a real path is in, or "".
func Top(path string) string {
	for folder := range tree.Up(path) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

// Remotes returns the addresses of a checkout's remotes, as far as git tells.
func Remotes(ctx context.Context, folder string) (addresses []string) {
	listing, _ := repository{folder}.run(ctx, "config", "--get-regexp", `^remote\..*\.url$`) // it fails for none
	for line := range strings.Lines(listing) {
		_, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		addresses = append(addresses, address)
	}
	return addresses
}

// IgnoredFolders returns the real paths of the folders below one that git ignores, as far as it tells.
func IgnoredFolders(ctx context.Context, folder string) map[string]bool {
	ignored := map[string]bool{}
	if Top(folder) == "" {
		return ignored
	}
	listing, _ := repository{folder}.run(ctx,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for name := range strings.SplitSeq(listing, "\x00") {
		if strings.HasSuffix(name, "/") {
			ignored[filepath.Join(folder, name)] = true
		}
	}
	return ignored
}

// Ignores reports whether git would ignore a file at a real path, whether or not there is one.
func Ignores(ctx context.Context, path string) bool {
	top := Top(path)
	if top == "" {
		return false
	}
	_, err := repository{top}.run(ctx, "check-ignore", "--quiet", "--", path)
	return err == nil
}
