//go:build unix

package fix

import (
	"os"
	"syscall"
)

// keepOwner gives a replaced file back to its owner, as when root has run fix in a container.
func keepOwner(name string, before os.FileInfo) {
	if stat, isKnown := before.Sys().(*syscall.Stat_t); isKnown {
		_ = os.Chown(name, int(stat.Uid), int(stat.Gid)) // only root may, and for anyone else there is no other way
	}
}
