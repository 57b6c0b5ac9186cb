package manifest

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Head is what an object of an Original is called, and where it starts.
type Head struct {
	Kind, Name string
	Source     object.Source
}

// Value decodes the object's document, and no other. What it parses goes when the value does.
func (h Head) Value() Value {
	own := h.Source.(*textSource)
	source := &textSource{&parsed{document: own.doc.document}, own.prefix}
	content, _, _ := source.doc.decode() // what is broken has no value
	content, _ = source.prefix.Get(content)
	return Value{content, source}
}

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^["']?([\w.:-]+)["']?\s*$`) })

// findHeads decodes only the documents whose kind and name do not stand on plain lines. A CRD can be very large.
func (o *Original) findHeads() (heads []Head) {
	for _, doc := range o.documents() {
		_, metadata, _ := bytes.Cut(doc.text, []byte("\nmetadata:\n"))
		kind, name := plainValue(doc.text, "kind"), plainValue(metadata, "name")
		if kind != "" && name != "" && !strings.HasSuffix(kind, "List") {
			heads = append(heads, Head{kind, name, &textSource{doc: doc}})
			continue
		}
		for _, each := range valuesIn([]*parsed{doc}, []string{"items"}) {
			ref := object.RefOf(object.Field[object.Document](each.Content))
			heads = append(heads, Head{ref.Kind, ref.Name, each.Source})
		}
	}
	return heads
}

// plainValue returns the value of a key in the map that a text starts with, if that is one word on the key's line.
func plainValue(text []byte, key string) string {
	indent := len(text) - len(bytes.TrimLeft(text, " "))
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		switch value, isKey := bytes.CutPrefix(content, []byte(key+": ")); {
		case len(line)-len(content) < indent:
			return ""
		case isKey && len(line)-len(content) == indent:
			if match := plainName().FindSubmatch(value); match != nil {
				return string(match[1])
			}
			return ""
		}
	}
	return ""
}
