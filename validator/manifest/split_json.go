package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fleetvet/fleetvet/validator/object"
)

// largeList is the size from which the items of a List are read one by one.
const largeList = 1 << 20

// mostWaitingNonObjects bounds the items with neither kind nor metadata that are held for a List of unknown kind.
// They are no objects whatever it turns out to be, and these many are enough to say so.
const mostWaitingNonObjects = 1000

// mostRecords is how many values with no apiVersion a stream may begin with. More make it data, as JSON Lines are.
const mostRecords = 1000

// A jsonSplitter cuts a stream of JSON values into documents, and a large List into its items.
type jsonSplitter struct {
	file    *File
	window  *window
	decoder *json.Decoder
	emit    func(document)
	// streaming is set once the value being read has turned out to be a large List.
	streaming bool
	// hasObject is set once a value has had an apiVersion or items.
	hasObject bool
}

// splitJSON reads text that begins with "{". Like kubectl, it goes on as YAML if the first or second value is not JSON.
func splitJSON(start document, text io.Reader, emit func(document)) error {
	w := &window{source: text, at: start.at}
	s := jsonSplitter{file: start.file, window: w, decoder: json.NewDecoder(w), emit: emit}
	for count := 0; count < mostRecords || s.hasObject; count++ {
		s.streaming = false
		err := s.value()
		switch {
		case err == nil:
			continue
		case errors.Is(err, io.EOF) && len(bytes.TrimSpace(w.held.Bytes())) == 0:
			return nil
		case w.failure != nil:
			return w.failure
		}
		broken := document{file: s.file, at: w.at, isJSON: true, fault: errJSONSize}
		if !errors.Is(err, errJSONSize) {
			fault := s.syntaxError(err)
			broken.text, broken.fault = w.held.Bytes(), fault
			if count <= 1 && !s.streaming {
				rest := document{file: s.file, at: w.at, notJSON: fault}
				return splitYAML(rest, bufio.NewReader(io.MultiReader(&w.held, text)), emit)
			}
		}
		emit(broken)
		break
	}
	return nil
}

// skipped takes any JSON value and keeps nothing of it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func (s *jsonSplitter) value() error {
	if !s.decoder.More() || s.next() != '{' {
		if err := s.decoder.Decode(&skipped{}); err != nil {
			return err
		}
		s.emit(s.cutWhole(nil))
		return nil
	}
	if _, err := s.decoder.Token(); err != nil {
		return err
	}
	var list object.Ref
	var waiting []document
	var keys []string
	for s.decoder.More() {
		key, err := s.decoder.Token()
		if err != nil {
			return err
		}
		if name, _ := key.(string); name == "items" || slices.Contains(headerKeys, name) {
			keys, s.hasObject = append(keys, name), s.hasObject || name == "apiVersion" || name == "items"
		}
		switch {
		case key == "apiVersion":
			list.APIVersion, err = s.text()
		case key == "kind":
			list.Kind, err = s.text()
		case key == "items" && s.decoder.More() && s.next() == '[':
			waiting, err = s.items(list)
		default:
			err = s.decoder.Decode(&skipped{})
		}
		if err != nil {
			return err
		}
	}
	if _, err := s.decoder.Token(); err != nil {
		return err
	}
	if whole := s.cutWhole(keys); !s.streaming {
		s.emit(whole)
	}
	for _, item := range waiting {
		item.list = &list
		s.emit(item)
	}
	return nil
}

// next returns the first byte of the value that the decoder is about to read, if it has been read ahead.
func (s *jsonSplitter) next() byte {
	if rest := bytes.TrimLeft(s.window.from(s.decoder.InputOffset()), ": \t\r\n"); len(rest) > 0 {
		return rest[0]
	}
	return 0
}

func (s *jsonSplitter) text() (string, error) {
	var value any
	err := s.decoder.Decode(&value)
	return object.Field[string](value), err
}

// items reads the items of list, and emits them if they are many.
// It returns those that have to wait for the list's own kind, which may follow them.
func (s *jsonSplitter) items(list object.Ref) (waiting []document, err error) {
	if _, err := s.decoder.Token(); err != nil {
		return nil, err
	}
	type span struct {
		start, end           int64
		hasKind, hasMetadata bool
	}
	var pending []span
	for start := s.decoder.InputOffset(); s.decoder.More(); start = s.decoder.InputOffset() {
		var item struct{ Kind, Metadata *skipped }
		if err := s.decoder.Decode(&item); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
			return nil, err
		}
		pending = append(pending, span{start, s.decoder.InputOffset(), item.Kind != nil, item.Metadata != nil})
		if s.streaming = s.streaming || s.decoder.InputOffset()-s.window.offset > largeList; !s.streaming {
			continue
		}
		for _, item := range pending {
			s.window.advance(item.start)
			doc := s.cut(item.end)
			if doc.list = &list; item.hasKind || list.Kind != "" && list.APIVersion != "" {
				s.emit(doc)
			} else if item.hasMetadata || len(waiting) < mostWaitingNonObjects {
				waiting = append(waiting, doc)
			}
		}
		pending = pending[:0]
	}
	_, err = s.decoder.Token()
	return waiting, err
}

// cutWhole is cut for the value that has just been read, with those keys. It keeps no text that is not to be parsed.
func (s *jsonSplitter) cutWhole(keys []string) document {
	w, end := s.window, s.decoder.InputOffset()
	if size := int(end - w.offset); size > largeList {
		if fault := whyLargeUnparsed(size, func(key string) bool { return slices.Contains(keys, key) }); fault != nil {
			w.advance(end - int64(len(bytes.TrimLeft(w.held.Bytes()[:size], " \t\r\n"))))
			doc := document{file: s.file, at: w.at, isJSON: true, fault: fault}
			w.advance(end)
			return doc
		}
	}
	return s.cut(end)
}

// cut returns the value that ends at an offset in the stream, and lets go of it.
func (s *jsonSplitter) cut(end int64) document {
	w := s.window
	held := w.held.Bytes()[:end-w.offset]
	w.advance(end - int64(len(bytes.TrimLeft(held, ", \t\r\n"))))
	doc := document{file: s.file, at: w.at, isJSON: true}
	doc.text = bytes.Clone(w.advance(end))
	return doc
}

// syntaxError places the decoder's error within the text that is held.
func (s *jsonSplitter) syntaxError(err error) *syntaxError {
	held := s.window.held.Bytes()
	offset := len(held) - len(s.window.from(s.decoder.InputOffset()))
	// The decoder's own offsets leave out what it has read as tokens, so the rest is read again.
	rest := bytes.TrimLeft(held[offset:], ":, \t\r\n")
	message, hint := "invalid JSON: unexpected character", "look for a missing or extra comma, quote or bracket"
	var syntax *json.SyntaxError
	switch {
	case !errors.As(err, &syntax):
		offset = len(bytes.TrimRight(held, " \t\r\n"))
		message, hint = "invalid JSON: the text ends early", "close every bracket and quote"
	case strings.Contains(err.Error(), "exceeded max depth"):
		return &syntaxError{limit: errDepth}
	case errors.As(json.NewDecoder(bytes.NewReader(rest)).Decode(&skipped{}), &syntax):
		offset = len(held) - len(rest) + int(syntax.Offset) - 1
	default:
		offset = len(held) - len(rest)
	}
	at := after(object.Location{Line: 1, Column: 1}, held[:offset])
	return &syntaxError{line: at.Line, column: at.Column, message: message, hint: hint}
}

// A window holds what has been read from a stream and not yet been cut off.
type window struct {
	source io.Reader
	held   bytes.Buffer
	// offset and at say where held begins.
	offset  int64
	at      object.Location
	failure error
}

func (w *window) Read(buffer []byte) (int, error) {
	if w.held.Len() >= maxJSONSize {
		return 0, errJSONSize
	}
	if w.held.Len() > 2*largeList && w.held.Cap() < maxJSONSize {
		w.held.Grow(maxJSONSize) // Growing step by step would take several times as much.
	}
	n, err := w.source.Read(buffer[:min(len(buffer), batchSize, maxJSONSize-w.held.Len())])
	w.held.Write(buffer[:n])
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return n, err
}

func (w *window) from(offset int64) []byte { return w.held.Bytes()[offset-w.offset:] }

// advance lets go of the text before offset, and returns it until the next Read.
func (w *window) advance(offset int64) []byte {
	passed := w.held.Next(int(offset - w.offset))
	w.offset, w.at = offset, after(w.at, passed)
	return passed
}

// after returns the location that follows text, which begins at start.
func after(start object.Location, text []byte) object.Location {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		start.Line, start.Column = start.Line+bytes.Count(text, []byte("\n")), 1
		text = text[last+1:]
	}
	start.Column += utf8.RuneCount(text)
	return start
}
