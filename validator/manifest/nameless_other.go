//go:build !windows

package manifest

import "os"

// namelessFile returns a temporary file that goes when the process does, however it ends: it may hold Secrets.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "fleetvet-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
