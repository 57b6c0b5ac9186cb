package manifest

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	// batchSize is how much of a large file's text one worker takes at a time.
	batchSize = 64 << 10
	// keptLimit is how much input stays in memory, so that it need not be read twice.
	keptLimit = 24 << 20
)

// A Cache holds what the readings of one input share. Its zero value is ready, and it is safe for concurrent use.
type Cache struct {
	// crds holds the rendered ones, by their texts. Many overlays have the same, and a run keeps them all.
	crds memo.Map[Digest, any]
	// Fallback, if set, is another input's, whose kept documents serve here too where the text is the same.
	Fallback *Cache

	// size counts the bytes of the files that stay in memory.
	size    atomic.Int64
	mu      sync.RWMutex
	decoded map[object.Location]*parsed
}

// Keep has later readings give an object of a file the very same content, and not decode it again.
func (c *Cache) Keep(obj *object.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.decoded == nil {
		c.decoded = map[object.Location]*parsed{}
	}
	if source, isText := obj.Source.(*textSource); isText {
		c.decoded[source.doc.at] = source.doc
	}
}

func (c *Cache) decode(doc *parsed) (err error) {
	c.mu.RLock()
	known := c.decoded[doc.at]
	c.mu.RUnlock()
	if known != nil && bytes.Equal(known.text, doc.text) {
		doc.value, doc.repeats = known.value, known.repeats
		return nil
	}
	if c.Fallback != nil {
		return c.Fallback.decode(doc)
	}
	doc.value, doc.repeats, err = doc.decode()
	return err
}

// split is File.split, from memory if there was room for the file at its first reading.
func (c *Cache) split(f *File, emit func(document)) error {
	if kept := f.documents.Load(); kept != nil {
		for _, doc := range *kept {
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
			fits = c.size.Add(int64(len(doc.text))) <= keptLimit && (f.size <= keptLimit || size <= batchSize)
			if !fits {
				c.size.Add(-size)
				documents = nil
			}
		}
		emit(doc)
	})
	if err == nil && documents != nil {
		f.documents.Store(&documents)
	}
	return err
}

// Read reads a file in tasks that it hands to run: one for a small file, and many for a large one.
// Once all have ended, call ReportNonObjects.
func (r *Reader) Read(ctx context.Context, f *File, run func(task func())) {
	if f.size <= batchSize {
		run(func() { r.failed(f, r.Cache.split(f, r.read)) })
		return
	}
	var batch []document
	size := 0
	flush := func() {
		documents := batch
		batch, size = nil, 0
		run(func() {
			for _, doc := range documents {
				r.read(doc)
			}
		})
	}
	r.failed(f, r.Cache.split(f, func(doc document) {
		if ctx.Err() != nil || !r.wants(doc) {
			return
		}
		for part := range doc.parts() {
			batch = append(batch, part)
			if size += len(part.text); size >= batchSize {
				flush()
			}
		}
	}))
	flush()
}

func (c *Cache) decodeRendered(text []byte) (any, error) {
	decode := func() (any, error) {
		value, _, err := (&parsed{document: document{text: text, isJSON: true}}).decode()
		return value, err
	}
	if bytes.HasPrefix(text, []byte(`{"apiVersion":"apiextensions.k8s.io/`)) {
		return c.crds.Try(DigestOfJSON(text), decode)
	}
	return decode()
}
