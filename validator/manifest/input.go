package manifest

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// batchSize is how much of a large file's text one worker takes at a time.
const batchSize = 64 << 10

// Options say how to read the paths given to Open.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// IgnoredPaths leave out the files and folders whose slash-separated path they match.
	IgnoredPaths []*regexp.Regexp
	// Edited holds texts to read in place of the files of those names.
	Edited map[string][]byte
}

// An Input is a set of files that can be read any number of times, one reading after the other.
type Input struct {
	files               []*file
	overlays            []*overlay
	skipped, incomplete []finding.Gap
	// kept counts the bytes of small files that stay in memory between readings.
	kept atomic.Int64
	// decoded holds the documents of the objects given to Keep.
	decoded map[object.Location]*parsed
}

// Open finds the files under paths, and takes in standard input if one of them is "-".
// It fails only for a path that does not exist; what cannot be read is reported by Each.
func Open(paths []string, options Options) (*Input, error) {
	walk := walker{options: options, input: &Input{decoded: map[object.Location]*parsed{}},
		seen: map[string]bool{}, named: map[string]bool{}, library: newLibrary(options.Edited)}
	for _, path := range paths {
		if err := walk.add(path); err != nil {
			return nil, err
		}
	}
	walk.sortOutKustomize()
	return walk.input, nil
}

// Each calls visit with every object, from many goroutines at once and in no fixed order.
// What reading itself finds goes to the collector, which may be nil. The only error is the context's.
func (in *Input) Each(ctx context.Context, to *finding.Collector, visit func(*object.Object)) error {
	r := newReader(to, visit)
	for _, gap := range in.skipped {
		r.to.Skip(gap.Source, gap.Reason)
	}
	for _, gap := range in.incomplete {
		r.to.Incomplete(gap.Source, gap.Reason)
	}
	if !r.silent {
		r.checkPortability(ctx, in)
	}
	if err := in.read(ctx, r, in.files, in.overlays); err != nil {
		return err
	}
	return in.read(ctx, r.forStrays(), r.sortOutStrays(in.files), nil)
}

// Mentioning is a cheap and silent Each: it parses only the documents whose text holds one of words.
// It may visit other objects too, such as the rest of a small List.
func (in *Input) Mentioning(ctx context.Context, words []string, visit func(*object.Object)) error {
	r := newReader(nil, visit)
	needles := make([][]byte, len(words))
	for i, word := range words {
		needles[i] = []byte(word)
	}
	r.wants = func(text []byte) bool {
		return slices.ContainsFunc(needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
	}
	return in.read(ctx, r, in.files, in.overlays)
}

// Keep has later readings give these objects the very same content, and not decode them again.
// They must be from an earlier reading.
func (in *Input) Keep(objects ...*object.Object) {
	for _, obj := range objects {
		switch source := obj.Source.(type) {
		case *textSource:
			in.decoded[source.doc.at] = source.doc
		case *overlaySource:
			source.output.kept = obj
		}
	}
}

// Parse returns, in order, the objects in text that is not a file, such as the manifest of a Helm release.
// Findings go to the collector, which may be nil, under name or the name in a "# Source:" comment.
func Parse(name string, text []byte, to *finding.Collector) []*object.Object {
	var objects []*object.Object
	r := newReader(to, func(obj *object.Object) { objects = append(objects, obj) })
	f := memoryFile(name, text)
	r.failed(f, f.split(r.read))
	for _, faulty := range r.sortOutStrays([]*file{f}) {
		r.failed(faulty, faulty.split(r.forStrays().read))
	}
	return objects
}

func (in *Input) read(ctx context.Context, r *reader, files []*file, overlays []*overlay) error {
	r.decoded = in.decoded
	workers := startPool(ctx)
	for _, f := range files {
		if f.size > batchSize {
			in.stream(ctx, f, r, workers)
			continue
		}
		workers.run(func() { r.failed(f, f.splitOnce(&in.kept, r.read)) })
	}
	r.readOverlays(ctx, overlays, workers)
	workers.wait()
	return ctx.Err()
}

// stream shares the documents of one large file among the workers.
func (in *Input) stream(ctx context.Context, f *file, r *reader, workers *pool) {
	var batch []document
	size := 0
	flush := func() {
		documents := batch
		batch, size = nil, 0
		workers.run(func() {
			for _, doc := range documents {
				r.read(doc)
			}
		})
	}
	r.failed(f, f.splitOnce(&in.kept, func(doc document) {
		if ctx.Err() != nil || !r.wants(doc.text) {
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

// A pool runs tasks on one goroutine per core. They are long-lived because validation needs deep stacks.
type pool struct {
	tasks   chan func()
	workers sync.WaitGroup
}

func startPool(ctx context.Context) *pool {
	cores := runtime.GOMAXPROCS(0)
	p := &pool{tasks: make(chan func(), 4*cores)}
	for range cores {
		p.workers.Go(func() {
			for task := range p.tasks {
				if ctx.Err() == nil {
					task()
				}
			}
		})
	}
	return p
}

func (p *pool) run(task func()) { p.tasks <- task }

func (p *pool) wait() {
	close(p.tasks)
	p.workers.Wait()
}
