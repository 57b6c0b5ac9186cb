package manifest

import (
	"bytes"
	"sort"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Lines gives the lines of one file.
type Lines struct{ documents []document }

// LinesOf reads a file again. It has no lines past what can be read.
func LinesOf(f *File) (lines Lines) {
	_ = f.split(func(doc document) { lines.documents = append(lines.documents, doc) })
	return lines
}

// At returns the line of a location, and the document that it is in: nil, if that is no map or cannot be decoded.
func (l Lines) At(at object.Location) (line string, doc object.Document, text []byte) {
	next := sort.Search(len(l.documents), func(i int) bool { return l.documents[i].at.Compare(at) > 0 })
	if next == 0 {
		return "", nil, nil
	}
	own := l.documents[next-1]
	number := own.at.Line
	for each := range bytes.Lines(own.text) {
		// The first may be the end of a line that starts in another document.
		if number == at.Line && (number > own.at.Line || own.at.Column == 1) {
			line = string(bytes.TrimRight(each, "\r\n"))
		}
		number++
	}
	value, _, _ := (&parsed{document: own}).decode()
	return line, object.Field[object.Document](value), own.text
}
