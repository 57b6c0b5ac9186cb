package manifest

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A document that is no Kubernetes object is an error in a file that is meant for kubectl, and is
// skipped in any other. That is known only once the whole file has been read, so the first reading just takes note.

// nonObject notes a document that kubectl would refuse, or reports it if this is the reading for non-objects.
func (r *Reader) nonObject(source *textSource, report func(*Reader)) {
	if r.nonObjects != nil {
		report(r.nonObjects)
	} else if r.To != nil {
		source.doc.file.hasNonObjects.Store(true)
	}
}

// forNonObjects returns a reader that reports non-objects and nothing else.
func (r *Reader) forNonObjects() *Reader {
	again := NewReader(nil, func(*object.Object) {})
	again.nonObjects, again.Cache = r, r.Cache
	return again
}

// ReportNonObjects deals with the documents of a file that are no objects, once all of it has been read.
func (r *Reader) ReportNonObjects(ctx context.Context, f *File, run func(task func())) {
	switch {
	case r.To == nil || !f.hasNonObjects.Load():
	case f.isForKubectl.Load():
		r.forNonObjects().Read(ctx, f, run)
	case !f.isBroken.Load(): // or else that has been said of it
		r.to.Skip(f.Name, finding.NotKubernetes)
	}
}

func (f *File) markForKubectl() {
	if !f.isForKubectl.Load() { // many workers ask, and only reading is cheap
		f.isForKubectl.Store(true)
	}
}

// notAnObject deals with a value that lacks the marks of an object.
func (r *Reader) notAnObject(value any, source *textSource) {
	f := source.doc.file
	if f.IsNamed && len(source.prefix) == 0 && hasHeaderKey(value) && !isForAnotherTool(f.Name, value) {
		f.markForKubectl()
	}
	r.nonObject(source, func(to *Reader) {
		found := finding.MissingKind.At(nil, "this document has no apiVersion and no kind, so kubectl refuses the file").
			WithHint("remove the --- above it if it is part of the object before, or add apiVersion and kind")
		switch content, isMap := value.(object.Document); {
		case !isMap:
			found = finding.MissingKind.At(nil, "this document is not an object, so kubectl refuses the file").
				WithHint("write each object as a document of its own, with apiVersion and kind at its top level")
		case content["apiVersion"] != nil && content["kind"] == nil:
			found = finding.MissingKind.At(nil, "kind is missing").
				WithHint("add kind, or remove a --- that cuts the object in two")
		case content["apiVersion"] != nil || content["kind"] != nil:
			found = finding.MissingKind.At(nil, "apiVersion is missing").
				WithHint("add apiVersion, or remove a --- that cuts the object in two")
		}
		to.reportAt(source, source.Start(), found)
	})
}

// hasHeaderKey reports whether a value has apiVersion, kind or an object's metadata, or is a bare list of objects.
func hasHeaderKey(value any) bool {
	if items, isList := value.([]any); isList {
		return slices.ContainsFunc(items, func(item any) bool {
			return object.Field[string](item, "apiVersion") != "" && object.Field[string](item, "kind") != ""
		})
	}
	return hasAnyKey(value, "apiVersion", "kind") ||
		hasAnyKey(object.Field[any](value, "metadata"), "name", "generateName", "namespace", "labels", "annotations")
}

func hasAnyKey(value any, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, has := object.Field[object.Document](value)[key]
		return has
	})
}

var valuesFileName = regexp.MustCompile(`(?i)(^|[-_.])values([-_.]|$)`)

// isForAnotherTool knows the files that have a key named apiVersion, kind or metadata for purposes of their own.
func isForAnotherTool(name string, value any) bool {
	_, isGrafana := object.Field[any](value, "apiVersion").(int64)
	droneKinds := []string{"pipeline", "secret", "signature", "template"}
	isDrone := slices.Contains(droneKinds, object.Field[string](value, "kind"))
	isChart := hasAnyKey(value, "name") && hasAnyKey(value, "version")
	isValues := valuesFileName.MatchString(filepath.Base(name)) || !hasAnyKey(value, "apiVersion") &&
		hasAnyKey(value, "global", "image", "replicaCount", "nameOverride", "fullnameOverride",
			"service", "ingress", "resources")
	return isGrafana || isDrone || isChart || isValues
}

var (
	apiVersionLine = regexp.MustCompile(`(?m)^ *apiVersion:`)
	kindLine       = regexp.MustCompile(`(?m)^ *kind:`)
	keyLine        = regexp.MustCompile(`^ *[A-Za-z]+:\s`)
)

// outdentedLine returns the first key that is indented less than the document's first, where the parser stops, or 0.
func (d *document) outdentedLine() int {
	first, column, content := firstContent(d.text)
	if d.isJSON || column == 1 || !isLetter(content[0]) {
		return 0
	}
	number, indent := 0, []byte(strings.Repeat(" ", column-1))
	for line := range bytes.Lines(d.text) {
		if number++; number > first && !bytes.HasPrefix(line, indent) && keyLine.Match(line) {
			return number
		}
	}
	return 0
}

// reportIndentedHeader reports an object that is cut short by its first line's indentation, and whether it is lost.
func (r *Reader) reportIndentedHeader(source *textSource) (isLost bool) {
	doc := source.doc
	line := doc.outdentedLine()
	if line == 0 || !apiVersionLine.Match(doc.text) || !kindLine.Match(doc.text) {
		return false
	}
	rule, at := finding.UnreadText, doc.place(line, 1)
	if isLost = !hasAnyKey(doc.value, "apiVersion") || !hasAnyKey(doc.value, "kind"); isLost {
		rule = finding.InvalidSyntax
		doc.file.markForKubectl()
	}
	found := rule.At(nil, "the first key is indented, so kubectl reads nothing from line %d on", at.Line)
	r.reportAt(source, source.Start(), found.WithHint("line up the keys of the top level"))
	return isLost
}
