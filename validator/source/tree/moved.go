package tree

import (
	"io"
	"io/fs"
	"path/filepath"
)

// Moved returns the disk as it would be if the file or folder at from stood at to, with all that is around it.
func Moved(from, to string) FS {
	disk := Disk{}.Cached()
	return moved{
		disk: disk, from: disk.RealPath(from), to: disk.RealPath(to), named: filepath.Clean(to), working: disk.RealPath("."),
	}
}

type moved struct {
	disk FS
	// named is to as it was given, which may go through links. The others are real paths.
	from, to, named, working string
}

func (m moved) onDisk(path string) string {
	relative, isBelow := Below(m.named, filepath.Clean(path))
	if !isBelow {
		if !filepath.IsAbs(path) {
			path = filepath.Join(m.working, path)
		}
		relative, _ = filepath.Rel(m.to, path)
	}
	return filepath.Join(m.from, relative)
}

func (m moved) Stat(path string) (fs.FileInfo, error)      { return m.disk.Stat(m.onDisk(path)) }
func (m moved) ReadDir(path string) ([]fs.DirEntry, error) { return m.disk.ReadDir(m.onDisk(path)) }
func (m moved) Open(path string) (io.ReadCloser, error)    { return m.disk.Open(m.onDisk(path)) }

func (m moved) ReadFile(path string, limit int64) ([]byte, error) {
	return m.disk.ReadFile(m.onDisk(path), limit)
}

func (m moved) RealPath(path string) string {
	relative, _ := filepath.Rel(m.from, m.disk.RealPath(m.onDisk(path)))
	return filepath.Join(m.to, relative)
}
