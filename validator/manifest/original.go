package manifest

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An Original is a file that a renderer makes objects from. It tells where their values are written,
// parses no more than it is asked about, and is safe for concurrent use.
type Original struct {
	// Values gives each document, and each item of its top-level lists that NewOriginal was given the keys of.
	Values func() []Value
	Heads  func() []Head
	// Embedded finds, by its text, each string that may hold YAML, such as an inline patch, with its lines in the file.
	Embedded func() map[string][]Value

	file      *File
	text      []byte
	documents func() []*parsed
	// broken gives the error of each document that cannot be decoded.
	broken func() map[*parsed]error
}

// A Value is something decoded, with the place where it is written.
type Value struct {
	Content any
	Source  object.Source
}

// NewOriginal takes a file's text as UTF-8.
func NewOriginal(name string, text []byte, lists ...string) *Original {
	o := &Original{file: textFile(name, text), text: text}
	o.documents = sync.OnceValue(func() (documents []*parsed) {
		rest := text
		_ = o.file.split(func(doc document) { // it is in memory
			if at := bytes.Index(rest, doc.text); at >= 0 { // which spares keeping the text twice
				doc.text, rest = slices.Clip(rest[at:at+len(doc.text)]), rest[at+len(doc.text):]
			} else {
				rest = nil
			}
			documents = append(documents, &parsed{document: doc})
		})
		return documents
	})
	o.Values = sync.OnceValue(func() []Value { return valuesIn(o.documents(), lists) })
	o.Embedded = sync.OnceValue(o.findEmbedded)
	o.Heads = sync.OnceValue(o.findHeads)
	o.broken = sync.OnceValue(func() map[*parsed]error {
		errs := map[*parsed]error{}
		for _, doc := range o.documents() {
			if _, _, err := doc.decode(); err != nil {
				errs[doc] = err
			}
		}
		return errs
	})
	return o
}

func valuesIn(documents []*parsed, lists []string) (all []Value) {
	for _, doc := range documents {
		value, _, _ := doc.decode()
		all = append(all, Value{value, &textSource{doc: doc}})
		for _, list := range lists {
			for i, item := range object.Field[[]any](value, list) {
				all = append(all, Value{item, &textSource{doc, object.NewPath(list).Item(i)}})
			}
		}
	}
	return all
}

// Mentions reports whether the text has a word anywhere.
func (o *Original) Mentions(word string) bool { return bytes.Contains(o.text, []byte(word)) }

// Len counts the documents.
func (o *Original) Len() int { return len(o.documents()) }

// Start stands for the file's first line.
func (o *Original) Start() Value {
	return Value{Source: &textSource{doc: &parsed{document: o.file.start()}}}
}

func (o *Original) findEmbedded() map[string][]Value {
	embedded, lines := map[string][]Value{}, strings.Split(string(o.text), "\n")
	for docs := slices.Clone(o.documents()); len(docs) > 0; docs = docs[1:] {
		doc := docs[0]
		findNode(doc.root(), false, func(node *yaml.Node, _ bool) bool {
			if node.Kind != yaml.ScalarNode || !strings.ContainsAny(node.Value, "\n{[") {
				return false
			}
			at, text := doc.place(node.Line, node.Column), node.Value
			if node.Style&yaml.LiteralStyle != 0 && at.Line < len(lines) {
				// Read it from the file's own lines, so that columns are the file's too.
				count := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
				text = strings.Join(lines[at.Line:min(at.Line+count, len(lines))], "\n")
				at.Line, at.Column = at.Line+1, 1
			}
			inner := &parsed{document: document{file: o.file, at: at, text: []byte(text)}}
			embedded[node.Value] = valuesIn([]*parsed{inner}, []string{"items"})
			if node.Style&yaml.LiteralStyle != 0 && strings.Contains(text, ": |") { // a patch may add one
				docs = append(docs, inner)
			}
			return false
		})
	}
	return embedded
}

// CheckLimits refuses a file that is not safe to hand to a parser which holds all of its documents at once.
// parsesStrings says that the parser goes on into the strings.
func (o *Original) CheckLimits(parsesStrings bool) error {
	if len(o.text) > MaxObjectSize && !bytes.Contains(o.text, []byte("x-kubernetes-group-version-kind")) &&
		slices.ContainsFunc(o.documents(), func(doc *parsed) bool { return doc.fault != nil }) {
		return errObjectSize
	}
	aliases := limits.ManifestAliases()
	if aliases.InStrings = parsesStrings; parsesStrings || limits.MayHaveAliases(o.text) {
		for _, doc := range o.documents() {
			if err := aliases.CheckText(doc.text); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsBroken reports whether some document cannot be decoded.
func (o *Original) IsBroken() bool { return len(o.broken()) > 0 }

// ReportSyntax reports the documents that cannot be decoded.
func (o *Original) ReportSyntax(to *finding.Collector) {
	for doc, err := range o.broken() {
		NewReader(to, nil).refuse(&textSource{doc: doc}, err)
	}
}

// ReportNonObjects reports the documents that are not Kubernetes objects.
func (o *Original) ReportNonObjects(to *finding.Collector) {
	for _, doc := range o.documents() {
		NewReader(to, nil).forNonObjects().read(doc.document)
	}
}
