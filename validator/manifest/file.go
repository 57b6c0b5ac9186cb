package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetvet/fleetvet/validator/object"
)

// StdinName is what findings call standard input.
const StdinName = "<stdin>"

// A File is text that can be read again and again, from many goroutines at once.
type File struct {
	Name string
	// IsNamed is set when the user asked for this very file, not for a folder that holds it.
	IsNamed bool

	// isApplied is set when a controller applies it as it stands.
	isApplied bool

	size int64
	open func() (io.ReadCloser, error)
	// documents is the file after its first reading, if there was room.
	documents atomic.Pointer[[]document]
	isBroken  atomic.Bool
	// hasNonObjects and isForKubectl are set as its documents are read. Both make non-objects errors.
	hasNonObjects, isForKubectl atomic.Bool
}

// NewFile returns a file of about size bytes.
func NewFile(name string, size int64, open func() (io.ReadCloser, error)) *File {
	return &File{Name: name, size: size, open: open}
}

// Err says why the readings so far may have missed objects of the file.
func (f *File) Err() error {
	if f.isBroken.Load() {
		return fmt.Errorf("some of %s cannot be read or parsed", f.Name)
	}
	return nil
}

// FileOf returns the file that an object stands in as it is: nil for a live or a rendered one.
func FileOf(obj *object.Object) *File {
	if source, isText := obj.Source.(*textSource); isText {
		return source.doc.file
	}
	return nil
}

// textFile is a file whose text is at hand.
func textFile(path string, text []byte) *File {
	return pipedFile(path, bytes.NewReader(text), int64(len(text)))
}

func pipedFile(name string, text io.ReaderAt, size int64) *File {
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(text, 0, size)), nil }
	return &File{Name: name, size: size, open: open, IsNamed: true}
}

// Spool takes in a stream that can be read only once.
func Spool(name string, stream io.Reader) (*File, error) {
	head, err := io.ReadAll(io.LimitReader(stream, keptLimit))
	if err != nil || len(head) < keptLimit {
		return textFile(name, head), err
	}
	overflow, err := namelessFile()
	if err != nil {
		return nil, fmt.Errorf("keep input of over %d MB in a temporary file: %w", keptLimit>>20, err)
	}
	size, err := io.Copy(overflow, io.MultiReader(bytes.NewReader(head), stream))
	return pipedFile(name, overflow, size), err
}

// Unreadable words the error of reading a file, to follow its name.
func Unreadable(err error) string {
	if aboutPath, is := err.(*fs.PathError); is { //nolint:errorlint // A wrapped one is about another path.
		err = aboutPath.Err
	}
	if errors.Is(err, fs.ErrNotExist) && errors.Unwrap(err) == nil {
		return "cannot be read: no such file or directory" // on disk and in a git revision alike
	}
	return "cannot be read: " + err.Error()
}

func (f *File) start() document {
	return document{file: f, at: object.Location{File: f.Name, Line: 1, Column: 1}}
}

// Decode returns a file's text as kubectl sees it: UTF-8, unless a byte order mark says otherwise.
func Decode(raw io.Reader) io.Reader { return transform.NewReader(raw, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

// split calls emit with each of the file's documents, in order.
func (f *File) split(emit func(document)) error {
	raw, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = raw.Close() }()
	if f.size > batchSize {
		return splitText(f, bufio.NewReaderSize(Decode(bufio.NewReaderSize(raw, batchSize)), batchSize), emit)
	}
	buffers := smallFileBuffers.Get().(*fileBuffers)
	defer smallFileBuffers.Put(buffers)
	buffers.raw.Reset()
	if _, err := buffers.raw.ReadFrom(raw); err != nil {
		return err
	}
	if buffers.decoded, _, err = transform.Append(decoder(), buffers.decoded[:0], buffers.raw.Bytes()); err != nil {
		return err
	}
	buffers.lines.Reset(bytes.NewReader(buffers.decoded))
	return splitText(f, &buffers.lines, emit)
}

// fileBuffers serve one small file after another, for which new ones would cost more than its text.
type fileBuffers struct {
	raw     bytes.Buffer
	decoded []byte
	lines   bufio.Reader
}

var smallFileBuffers = sync.Pool{New: func() any { return &fileBuffers{} }}

// IsFileName reports whether kubectl, with -f or -k, would read a file of that name in a folder.
func IsFileName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) ||
		filepath.Base(path) == "Kustomization"
}
