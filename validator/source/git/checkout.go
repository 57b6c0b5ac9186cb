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
