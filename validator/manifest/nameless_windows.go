package manifest

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// deleteOnClose is FILE_FLAG_DELETE_ON_CLOSE, which os.OpenFile passes on to Windows.
const deleteOnClose = 0x04000000

// namelessFile returns a temporary file that goes when the process does, however it ends: it may hold Secrets.
func namelessFile() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "fleetvet-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|deleteOnClose, 0o600)
}
