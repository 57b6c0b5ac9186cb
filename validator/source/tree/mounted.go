package tree

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
)

// Mounted returns files, but with the disk's own at and below some real paths.
func Mounted(files FS, paths ...string) FS { return mounted{files, paths} }

type mounted struct {
	files FS
	paths []string
}

func (m mounted) at(path string) FS {
	if filepath.IsAbs(path) && slices.ContainsFunc(m.paths, func(mount string) bool {
		_, isBelow := Below(mount, filepath.Clean(path))
		return isBelow
	}) {
		return Disk{}
	}
	return m.files
}

func (m mounted) Stat(path string) (fs.FileInfo, error)      { return m.at(path).Stat(path) }
func (m mounted) ReadDir(path string) ([]fs.DirEntry, error) { return m.at(path).ReadDir(path) }
func (m mounted) Open(path string) (io.ReadCloser, error)    { return m.at(path).Open(path) }
func (m mounted) RealPath(path string) string                { return m.at(path).RealPath(path) }

func (m mounted) ReadFile(path string, limit int64) ([]byte, error) {
	return m.at(path).ReadFile(path, limit)
}
