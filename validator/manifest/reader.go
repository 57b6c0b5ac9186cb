// Package manifest turns text into objects as kubectl does, and finds the line of each of their fields.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Reader turns documents into objects, and reports those that are none.
type Reader struct {
	// To is nil when nobody reads the findings, so that none is worked out.
	To    *finding.Collector
	Visit func(*object.Object)
	// Wants picks the texts that are worth parsing.
	Wants func(text []byte) bool
	// Skips, if set, picks documents to pass over.
	Skips func(*File, Digest) bool
	Cache *Cache

	// to is To, or one that is thrown away.
	to *finding.Collector
	// nonObjects, if set, is where this reader reports the documents that are no objects.
	nonObjects *Reader
}

// NewReader returns a reader of every document. The collector may be nil.
func NewReader(to *finding.Collector, visit func(*object.Object)) *Reader {
	all := func([]byte) bool { return true }
	return &Reader{To: to, Visit: visit, Wants: all, Cache: &Cache{}, to: cmp.Or(to, &finding.Collector{})}
}

// Parse returns, in order, the objects in text that is not a file, such as the manifest of a Helm release.
// Findings go to the collector, which may be nil, under name.
func Parse(name string, text []byte, to *finding.Collector) []*object.Object {
	return parse(textFile(name, text), to)
}

// ParseFile is Parse for a file that a controller has found in a folder, and so may hold anything.
func ParseFile(path string, text []byte, to *finding.Collector) []*object.Object {
	f := textFile(path, text)
	f.IsNamed, f.isApplied = false, true
	return parse(f, to)
}

func parse(f *File, to *finding.Collector) (objects []*object.Object) {
	r := NewReader(to, func(obj *object.Object) { objects = append(objects, obj) })
	r.failed(f, f.split(r.read))
	r.ReportNonObjects(context.Background(), f, func(task func()) { task() })
	return objects
}

// ReadRendered reads one object of a unit, as the JSON that a renderer has made.
func (r *Reader) ReadRendered(unit string, text []byte, source func(*object.Object) object.Source) {
	value, err := r.Cache.decodeRendered(text)
	if err != nil {
		r.to.Incomplete(unit, err.Error())
		return
	}
	obj := object.New(withoutSOPS(object.Field[object.Document](value)))
	obj.Unit, obj.Source = unit, source(obj)
	if reason := whySkipped(obj, true); reason != "" {
		r.to.Skip(obj.Source.Start().File, reason)
	} else if r.isIdentified(obj, false) {
		r.Visit(obj)
	}
}

func (r *Reader) failed(f *File, err error) {
	if err != nil {
		f.isBroken.Store(true)
		r.to.Incomplete(f.Name, Unreadable(err))
	}
}

// wants also looks at the kind of the List, which its items need not repeat.
func (r *Reader) wants(doc document) bool {
	return r.Wants(doc.text) || doc.list != nil && doc.list.Kind != "List" && r.Wants([]byte(doc.list.Kind))
}

func (r *Reader) read(doc document) {
	if !r.wants(doc) || r.Skips != nil && r.Skips(doc.file, doc.digest()) {
		return
	}
	source := &textSource{doc: &parsed{document: doc}}
	err := r.Cache.decode(source.doc)
	value := source.doc.value
	if _, isText := value.(string); isText && mentionsKubernetes(doc.text) {
		err = source.doc.explainText()
	}
	if err != nil {
		r.refuse(source, err)
		return
	}
	if doc.unread > 0 && (doc.file.IsNamed || mentionsKubernetes(doc.text)) {
		found := finding.UnreadText.At(nil, "kubectl reads nothing between ... and the next ---").
			WithHint("put a --- line before this one")
		r.reportAt(source, doc.place(doc.unread, 1), found)
	}
	if line := doc.separatorAfterCR(); line > 0 {
		found := finding.UnreadText.At(nil,
			"kubectl does not split at a --- that follows a bare CR, and reads nothing after it").
			WithHint("save the file with LF or CRLF line endings")
		r.reportAt(source, doc.place(line, 1), found)
	}
	if value != nil && (doc.list != nil || !r.reportIndentedHeader(source)) {
		r.object(value, source, doc.list)
	}
}

// refuse reports a document that could not be decoded.
func (r *Reader) refuse(source *textSource, err error) {
	if errors.Is(err, errNoObject) {
		r.notAnObject(nil, source)
		return
	}
	doc := source.doc
	limit, isPastLimit := errors.AsType[limits.Error](err)
	isForeign := !isPastLimit && doc.isForeign(err)
	if !isForeign {
		doc.file.isBroken.Store(true)
	}
	if r.To == nil && r.nonObjects == nil {
		return
	}
	if isPastLimit {
		r.to.Incomplete(fmt.Sprintf("%s:%d", doc.at.File, doc.at.Line), limit.Error()+"; or leave the file out with -i")
		return
	}
	fault := doc.explain(err)
	report := func(to *Reader) {
		if doc.isTemplateAt(fault) {
			to.to.Incomplete(doc.at.File, IsTemplate)
			return
		}
		found := finding.InvalidSyntax.At(nil, "%s", fault.message)
		found.Hint = fault.hint
		to.reportAt(source, doc.place(fault.line, fault.column), found)
	}
	switch {
	case fault.limit != "":
		r.refuse(source, fault.limit)
	case isForeign:
		r.nonObject(source, report)
	default:
		report(r)
	}
}

// reportAt adds a finding whose location no path leads to.
func (r *Reader) reportAt(source *textSource, location object.Location, found finding.Finding) {
	found.Location, found.HasIgnoreComment = &location, source.Ignores(found.Rule.ID, found.Path)
	r.to.Add(source.Amend(found, nil))
}

// object visits value, or each item of it. list is the List that holds it, if any.
func (r *Reader) object(value any, source *textSource, list *object.Ref) {
	content, _ := value.(object.Document)
	isTyped := list != nil && list.Kind != "List" && list.Kind != ""
	if isTyped && content != nil && content["kind"] == nil && content["apiVersion"] == nil {
		content = maps.Clone(content)
		content["apiVersion"], content["kind"] = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
	}
	obj := object.New(withoutSOPS(content))
	obj.Source = source
	switch reason := whySkipped(obj, list != nil && list.Kind != ""); reason {
	case "":
		source.doc.file.markForKubectl()
	case finding.NotKubernetes:
		r.notAnObject(value, source)
		return
	default:
		r.to.Skip(source.doc.at.File, reason)
		return
	}
	items, isList := content["items"]
	if _, isSlice := items.([]any); items != nil && !isSlice && !strings.HasSuffix(obj.Ref.Kind, "List") {
		isList = false
	}
	if !r.isIdentified(obj, isList) {
		return
	}
	if source.doc.repeats && r.To != nil {
		r.repeatedKeys(obj, source, isList)
	}
	if _, isSlice := items.([]any); isSlice && list != nil {
		r.to.Report(obj, finding.InvalidSyntax.At(nil, "kubectl refuses a List within a List").
			WithHint("move its items into the outer List"))
	}
	if isList {
		r.items(obj, source)
	} else if obj.Ref.Kind != "List" || obj.Ref.APIVersion != "v1" || len(obj.Content) > 3 {
		r.Visit(obj)
	}
}

// isIdentified reports an object that lacks its apiVersion or kind. kubectl asks a List only for its kind.
func (r *Reader) isIdentified(obj *object.Object, isList bool) bool {
	if obj.Ref.Kind != "" && (obj.Ref.APIVersion != "" || isList) {
		return true
	}
	r.to.Report(obj, missingIdentity(obj)...)
	return false
}

func (r *Reader) items(list *object.Object, source *textSource) {
	path := object.NewPath("items")
	items, isSlice := list.Content["items"].([]any)
	if value := list.Content["items"]; value != nil && !isSlice {
		r.to.Report(list, finding.InvalidSyntax.At(path, "items must be a list, but it is %s",
			finding.Describe(object.Document{"kind": "Secret"}, path, value)).WithHint("start each item with \"- \""))
	}
	for i, item := range items {
		r.object(item, &textSource{doc: source.doc, prefix: source.prefix.Join(path.Item(i))}, &list.Ref)
	}
}
