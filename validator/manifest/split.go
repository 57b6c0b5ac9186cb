package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A document is the text of one YAML document, JSON value or item of a large List. It is never modified.
type document struct {
	file *File
	// at is where text begins.
	at     object.Location
	text   []byte
	isJSON bool
	// list is the List that the text is an item of.
	list *object.Ref
	// fault is why the text is not to be parsed.
	fault error
	// notJSON is the fault of a text that began like JSON, in case it is not YAML either.
	notJSON *syntaxError
	// unread is the line of text that follows a "..." marker, or 0.
	unread int
}

// place turns a line and column within the text into a location in the file.
func (d *document) place(line, column int) object.Location {
	if line == 1 {
		column += d.at.Column - 1
	}
	return object.Location{File: d.at.File, Line: d.at.Line + line - 1, Column: column}
}

// firstContent returns where the text begins once comments and blank lines are passed, and the rest of it.
func firstContent(text []byte) (line, column int, rest []byte) {
	line = 1
	for content := range bytes.Lines(text) {
		if !isBlank(content) {
			indent := len(content) - len(bytes.TrimLeft(content, " \t"))
			return line, indent + 1, text[indent:]
		}
		line, text = line+1, text[len(content):]
	}
	return 1, 1, nil
}

func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// splitText cuts a stream into documents where kubectl does.
func splitText(f *File, text *bufio.Reader, emit func(document)) error {
	head, _ := text.Peek(4096)
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return splitJSON(f.start(), text, emit)
	}
	return splitYAML(f.start(), text, emit)
}

// A yamlSplitter gathers lines into documents.
type yamlSplitter struct {
	doc document
	// full and text hold the document so far. One growing buffer would take several times its size.
	full [][]byte
	text []byte
	size int
	// ended is set between a "..." line and the next document.
	ended bool
	emit  func(document)
}

// splitYAML cuts at lines that start with "---". The first document begins as start says.
func splitYAML(start document, text *bufio.Reader, emit func(document)) error {
	s := yamlSplitter{doc: start, text: make([]byte, 0, min(start.file.size, 2<<10)), emit: emit}
	number, startsLine := start.at.Line, true
	for {
		line, err := text.ReadSlice('\n')
		if !startsLine || !s.marker(line, number) {
			s.write(line)
		}
		switch startsLine = err == nil; {
		case startsLine:
			number++
		case errors.Is(err, io.EOF):
			s.flush()
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

// marker acts on a line that begins or ends a document, and reports whether it is thereby dealt with.
func (s *yamlSplitter) marker(line []byte, number int) bool {
	if rest, found := bytes.CutPrefix(line, []byte("---")); found {
		s.flush()
		s.doc = document{file: s.doc.file, at: object.Location{File: s.doc.file.Name, Line: number, Column: 1}}
		switch {
		case !isBlank(rest):
			s.doc.fault = &syntaxError{line: 1, column: 1, message: "kubectl allows nothing but a comment after ---",
				hint: "move the rest of the line to a line of its own"}
			return false
		case !bytes.HasSuffix(line, []byte("\n")):
			s.write([]byte("#")) // The rest of a very long comment follows.
		default:
			s.doc.at.Line++
		}
		return true
	}
	if s.ended && s.doc.unread == 0 && !isBlank(line) && !endsDocument(line) {
		s.doc.unread = number - s.doc.at.Line + 1
	}
	s.ended = s.ended || endsDocument(line)
	return false
}

func endsDocument(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("..."))
	return found && isBlank(rest)
}

func (s *yamlSplitter) write(line []byte) {
	switch {
	case s.ended || s.doc.fault != nil && (errors.Is(s.doc.fault, errYAMLSize) || errors.Is(s.doc.fault, errNoObject)):
	case s.size <= largeList && s.size+len(line) > largeList && startsSequence(s.head(line)):
		s.doc.fault = errNoObject
		s.reset()
	case s.size+len(line) > MaxYAMLSize:
		s.doc.fault = errYAMLSize
		s.reset()
	default:
		if len(s.text) > batchSize {
			s.full, s.text = append(s.full, bytes.Clone(s.text)), s.text[:0]
		}
		s.text, s.size = append(s.text, line...), s.size+len(line)
	}
}

// head returns the start of the document, with line as the last resort.
func (s *yamlSplitter) head(line []byte) []byte {
	switch {
	case len(s.full) > 0:
		return s.full[0]
	case len(s.text) > 0:
		return s.text
	}
	return line
}

func (s *yamlSplitter) flush() {
	doc := s.doc
	if s.size > largeList && doc.fault == nil {
		if doc.fault = whyYAMLUnparsed(append(s.full, s.text), s.size); doc.fault != nil {
			s.reset()
		}
	}
	doc.text = bytes.Join(append(s.full, s.text), nil)
	s.reset()
	s.ended = false
	if _, _, content := firstContent(doc.text); content == nil && doc.fault == nil && doc.unread == 0 {
		return
	}
	if !bytes.HasSuffix(doc.text, []byte("\n")) {
		// kubectl ends the last line too, which a block scalar shows.
		doc.text = append(doc.text, '\n')
	}
	s.emit(doc)
}

func (s *yamlSplitter) reset() { s.full, s.text, s.size = nil, s.text[:0], 0 }

// separatorAfterCR returns the line of a "---" at which the parser stops though kubectl has not split there, or 0.
func (d *document) separatorAfterCR() int {
	before, rest, found := bytes.Cut(d.text, []byte("\r---"))
	if !found || len(bytes.TrimSpace(rest)) == 0 {
		return 0
	}
	return bytes.Count(before, []byte("\r")) + bytes.Count(before, []byte("\n")) - bytes.Count(before, []byte("\r\n")) + 2
}

// related names the template that Helm has rendered a document from, by its "# Source:" comment.
func (d *document) related() *finding.Related {
	rest, found := bytes.CutPrefix(d.text, []byte("# Source: "))
	if !found {
		return nil
	}
	name, _, _ := bytes.Cut(rest, []byte("\n"))
	return &finding.Related{Message: "rendered from " + strings.TrimSpace(string(name)) + ": check the chart for its line"}
}
