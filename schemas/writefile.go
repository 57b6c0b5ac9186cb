package schemas

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteFile replaces a file in one step, so that no reader sees half of it. A symbolic link
// stays, and a device or pipe is written to. mode is that of a new file: an old one keeps its own.
func WriteFile(name string, text []byte, mode os.FileMode) error {
	if info, err := os.Stat(name); err == nil {
		if !info.Mode().IsRegular() {
			return os.WriteFile(name, text, mode)
		}
		mode = info.Mode()
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}
	temporary, err := os.CreateTemp(filepath.Dir(name), ".fleetvet-*")
	if err != nil {
		return err
	}
	_, err = temporary.Write(text)
	if err = errors.Join(err, temporary.Close(), os.Chmod(temporary.Name(), mode)); err == nil {
		err = os.Rename(temporary.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	return nil
}
