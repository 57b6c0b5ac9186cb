// Package limits keeps what a checkout holds from taking unbounded time or memory.
package limits

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
)

// An Error says which limit an input is past. The input is not known to be wrong.
type Error string

func (e Error) Error() string { return string(e) }

// ErrNotRegular refuses a named pipe, a socket or a device, which may never end.
const ErrNotRegular = Error("it is not a regular file")

// shellPipe matches what a shell gives for <(command), and standard input.
var shellPipe = regexp.MustCompile(`^/(dev/stdin|dev/null|(dev|proc/self)/fd/\d+)$`)

// ReadArgument is ReadFile for a path from the command line, which may also be a pipe from the shell.
func ReadArgument(path string, limit int64) ([]byte, error) {
	if shellPipe.MatchString(path) {
		return read(path, 0, limit)
	}
	return ReadFile(path, limit)
}

// ReadFile returns the content of a regular file of at most limit bytes. Its errors are [fs.PathError].
func ReadFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	case info.Size() > limit:
		return nil, tooLarge(path, limit)
	}
	return read(path, info.Size(), limit)
}

func read(path string, size, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readAll(path, file, size, limit)
}

// ReadStream is ReadFile for what is open already, such as standard input.
func ReadStream(name string, stream io.Reader, limit int64) ([]byte, error) {
	return readAll(name, stream, 0, limit)
}

func readAll(path string, file io.Reader, size, limit int64) ([]byte, error) {
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(text.Len()) > limit {
		return nil, tooLarge(path, limit)
	}
	return text.Bytes(), nil
}

func tooLarge(path string, limit int64) error {
	return &fs.PathError{Op: "read", Path: path, Err: Error(fmt.Sprintf("it is over the limit of %d MB", limit>>20))}
}
