package tree

import (
	"io/fs"
	"path/filepath"
)

// Walk visits what is below a folder, in order, and goes into the folders for which visit returns true.
// It does not follow links, and leaves out git's own folder.
func Walk(files FS, folder string, visit func(path string, entry fs.DirEntry) bool) error {
	entries, err := files.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.Name() != ".git" && visit(path, entry) && entry.IsDir() {
			if err := Walk(files, path, visit); err != nil {
				return err
			}
		}
	}
	return err
}
