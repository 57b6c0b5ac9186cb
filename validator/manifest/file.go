package manifest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// keptLimit is how much input stays in memory, so that it need not be read twice.
const keptLimit = 24 << 20

// A file is text that can be read again and again.
type file struct {
	name string
	// resolved is the real path of a file that a walk has found.
	resolved string
	size     int64
	open     func() (io.ReadCloser, error)
	// named is set when the user asked for this very file, not for a folder that holds it.
	named bool
	// piped is set for text that has no lines on disk to point at.
	piped bool
	// documents is the file after its first reading, if there was room.
	documents []document
	// hasStrays and isForKubectl are set as its documents are read. Together they make the strays errors.
	hasStrays, isForKubectl atomic.Bool
}

// textFile is a file on disk whose text is at hand.
func textFile(path string, text []byte) *file {
	f := memoryFile(path, text)
	f.piped = false
	return f
}

func editedOrDiskFile(path string, size int64, edited map[string][]byte) *file {
	if text, isEdited := edited[path]; isEdited {
		return textFile(path, text)
	}
	return &file{name: path, size: size, open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

func memoryFile(name string, text []byte) *file {
	return pipedFile(name, bytes.NewReader(text), int64(len(text)))
}

func pipedFile(name string, text io.ReaderAt, size int64) *file {
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(text, 0, size)), nil }
	return &file{name: name, size: size, open: open, named: true, piped: true}
}

// spool takes in a stream that can be read only once.
func spool(name string, stream io.Reader) (*file, error) {
	head, err := io.ReadAll(io.LimitReader(stream, keptLimit))
	if err != nil || len(head) < keptLimit {
		return memoryFile(name, head), err
	}
	overflow, err := namelessFile()
	if err != nil {
		return nil, fmt.Errorf("keep input of over %d MB in a temporary file: %w", keptLimit>>20, err)
	}
	size, err := io.Copy(overflow, io.MultiReader(bytes.NewReader(head), stream))
	return pipedFile(name, overflow, size), err
}

// Decode returns a file's text as kubectl sees it: UTF-8, unless a byte order mark says otherwise.
func Decode(raw io.Reader) io.Reader { return transform.NewReader(raw, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

// split calls emit with each of the file's documents, in order.
func (f *file) split(emit func(document)) error {
	raw, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = raw.Close() }()
	if f.size > batchSize {
		return splitText(f, bufio.NewReaderSize(Decode(bufio.NewReaderSize(raw, batchSize)), batchSize), emit)
	}
	buffers, isReused := smallFileBuffers.Get().(*fileBuffers)
	if !isReused {
		buffers = &fileBuffers{}
	}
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

var smallFileBuffers sync.Pool

// splitOnce is split, from memory if there was room for the file at its first reading.
func (f *file) splitOnce(kept *atomic.Int64, emit func(document)) error {
	if f.documents != nil {
		for _, doc := range f.documents {
			emit(doc)
		}
		return nil
	}
	// A file too large to keep still gets a chance: one that is past a limit leaves next to no text.
	var documents []document
	size, fits := int64(0), true
	err := f.split(func(doc document) {
		if fits {
			documents, size = append(documents, doc), size+int64(len(doc.text))
			if fits = kept.Add(int64(len(doc.text))) <= keptLimit && (f.size <= keptLimit || size <= batchSize); !fits {
				kept.Add(-size)
				documents = nil
			}
		}
		emit(doc)
	})
	if err == nil && documents != nil {
		f.documents, f.open = documents, nil // which lets go of piped text
	}
	return err
}
