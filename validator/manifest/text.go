package manifest

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Text is one document of a file as it is written, for those who edit it.
type Text struct {
	// Bytes is UTF-8. The last document of a YAML file ends in a newline even if the file does not.
	Bytes []byte
	// Start is where Bytes begins in the file. The positions in Root count from there.
	Start  object.Location
	IsJSON bool
	Root   *yaml.Node
	// Value is what kubectl reads.
	Value any
}

// Texts returns, in order, the documents of a file's decoded text that can be read and edited.
// An edit to a SOPS document would make it fail to decrypt.
func Texts(name string, text []byte) (texts []Text) {
	_ = textFile(name, text).split(func(doc document) { // memory cannot fail to be read
		if text, ok := textOf(doc); ok && !isSOPS(text.Value) {
			texts = append(texts, text)
		}
	})
	return texts
}

// Rewritten returns the document with other bytes in its place, and whether those can be read.
func (t Text) Rewritten(bytes []byte) (Text, bool) {
	return textOf(document{at: t.Start, text: bytes, isJSON: t.IsJSON})
}

// Place returns the location in the file of one of Root's nodes.
func (t Text) Place(node *yaml.Node) object.Location {
	return (&document{at: t.Start}).place(node.Line, node.Column)
}

func textOf(doc document) (Text, bool) {
	p := &parsed{document: doc}
	value, _, err := p.decode()
	if err != nil || p.root() == nil {
		return Text{}, false
	}
	return Text{doc.text, doc.at, doc.isJSON, p.root(), value}, true
}

// Mentions reports whether a text has one of the words anywhere.
func Mentions(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}
