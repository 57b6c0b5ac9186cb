package manifest

import (
	"bytes"
	"slices"
	"sort"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Lines gives the lines of one file.
type Lines struct {
	documents []document
	// shown is by the index of a document, which is decoded once however many findings it has.
	shown memo.Map[int, documentLines]
}

type documentLines struct {
	finding.Excerpter
	lines [][]byte
}

// LinesOf reads a file again. It has no lines past what can be read.
func LinesOf(f *File) *Lines {
	lines := &Lines{}
	_ = f.split(func(doc document) { lines.documents = append(lines.documents, doc) })
	return lines
}

// Excerpt returns what may be shown of the line that a finding is at, which may be nothing.
func (l *Lines) Excerpt(found finding.Finding) string {
	next := sort.Search(len(l.documents), func(i int) bool { return l.documents[i].at.Compare(*found.Location) > 0 })
	if next == 0 {
		return ""
	}
	own := l.documents[next-1]
	doc := l.shown.Get(next-1, func() documentLines {
		value, _, _ := (&parsed{document: own}).decode()
		excerpter := finding.NewExcerpter(object.Field[object.Document](value), own.text)
		return documentLines{excerpter, slices.Collect(bytes.Lines(own.text))}
	})
	// The first may be the end of a line that starts in another document.
	index := found.Location.Line - own.at.Line
	if index >= len(doc.lines) || index == 0 && own.at.Column != 1 {
		return ""
	}
	return doc.Excerpt(found, string(bytes.TrimRight(doc.lines[index], "\r\n")))
}
