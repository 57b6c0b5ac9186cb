package fix

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	errShared = errors.New("the value is shared through a YAML anchor")
	errLayout = errors.New("it is written in a way that cannot be edited without changing more")
)

// An editor changes one object of a document, in its value and in its text alike. After each
// commit it reads the text again, and fails unless that gives the value.
// Once it has failed it does nothing. It is a value: a copy can be dropped to undo its edits.
type editor struct {
	// text is empty when only the value is edited.
	text layout
	doc  object.Document
	// object leads from the document's root to the object, from which all other paths count.
	obj object.Path
	err error
	// hashes is how many more # the text has for this editor's edits.
	hashes int
	// oneByOne keeps each from editing its parts together.
	oneByOne bool

	// An editor of a part holds only the value at subtree, and has submit make its splices along with the other parts'.
	subtree object.Path
	submit  func([]splice) bool
}

func (e *editor) get(path object.Path) any {
	value, _ := e.inDoc(e.obj.Join(path)).Get(e.doc)
	return value
}

func (e *editor) content() object.Document { return object.Field[object.Document](e.get(nil)) }

// items returns the path of each item of a list.
func (e *editor) items(list object.Path) (paths []object.Path) {
	for i := range object.Field[[]any](e.get(list)) {
		paths = append(paths, list.Item(i))
	}
	return paths
}

// leave gives up on the object, for a reason that the user is told.
func (e *editor) leave(err error) {
	if e.err == nil {
		e.err = err
	}
}

// set writes a value at each path, in place of a scalar or as a new entry, with the maps on its way.
func (e *editor) set(value any, paths ...object.Path) { e.put(fragment{value: value}, paths) }

// setDefault spells out a value where there is none.
func (e *editor) setDefault(value any, path object.Path) {
	if existing := e.get(path); existing == nil || existing == "" {
		e.set(value, path)
	}
}

// setText writes a scalar in exactly these characters.
func (e *editor) setText(text string, value any, path object.Path) {
	e.put(fragment{value: value, inline: text}, []object.Path{path})
}

// copyEntries writes a map's entries into another. A number or a boolean stays as it was typed,
// since its value does not tell 1.0 from 1, or yes from true.
func (e *editor) copyEntries(from, to object.Path) {
	entries := object.Field[object.Document](e.get(from))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		f, path := fragment{value: entries[key]}, e.obj.Join(from).Child(key)
		if _, isText := f.value.(string); !isText {
			if trail := manifest.Trail(e.text.Root, path); len(trail) == len(path) {
				f.inline = trail[len(trail)-1].Value.Value
			}
		}
		e.put(f, []object.Path{to.Child(key)})
	}
}

func (e *editor) put(f fragment, paths []object.Path) {
	doc := e.doc
	for _, path := range paths {
		doc = e.inDoc(e.obj.Join(path)).Set(doc, f.value)
	}
	e.commit(doc, func() (splices []splice) {
		// Where two maps end on one line, the inner one's entry must come first.
		for _, path := range slices.SortedStableFunc(slices.Values(paths), func(a, b object.Path) int {
			return len(b) - len(a)
		}) {
			path = e.obj.Join(path)
			trail := e.trail(path)
			last, keys := trail[len(trail)-1], path[len(trail)-1:].Keys()
			if len(keys) > 0 && last.Value.Kind == yaml.MappingNode &&
				(len(last.Value.Content) > 0 || e.text.isFlow(trail[max(len(trail)-2, 0)].Value)) {
				splices = append(splices, e.text.insertion(last.Value, keys, f))
			} else {
				splices = append(splices, e.text.replacement(trail[max(len(trail)-2, 0)].Value, last, keys, f)...)
			}
		}
		return splices
	})
}

// remove deletes the entry or item at path, if there is one. Its comments stay.
func (e *editor) remove(path object.Path) { e.cut(path, true) }

func (e *editor) cut(path object.Path, keepComments bool) {
	path = e.obj.Join(path)
	if _, present := e.inDoc(path).Get(e.doc); present {
		e.commit(e.inDoc(path).Delete(e.doc), func() []splice {
			trail := e.trail(path)
			return e.text.removal(trail[len(trail)-2], trail[len(trail)-1], keepComments)
		})
	}
}

// move takes the value at from, if there is one, to each of the other paths, with its quoting and comments.
func (e *editor) move(from object.Path, to ...object.Path) {
	value, present := e.inDoc(e.obj.Join(from)).Get(e.doc)
	if !present || e.err != nil {
		return
	}
	if slices.ContainsFunc(to, func(path object.Path) bool { return e.get(path) != nil }) {
		e.leave(errors.New(from.Name() + " and " + to[0].Name() + " are both set"))
		return
	}
	if len(to) == 1 && slices.Equal(from.Parent(), to[0].Parent()) {
		e.rename(e.obj.Join(from), to[0].Last().Key, value)
		return
	}
	f, hashes := fragment{value: value}, e.hashes
	if e.text.Root != nil {
		trail := e.trail(e.obj.Join(from))
		entry := trail[len(trail)-1]
		f = e.text.fragmentOf(trail[len(trail)-2].Value, entry.Key, entry.Value, value)
	}
	e.put(f, to)
	// The comments went along if there are now more of them.
	e.cut(from, e.hashes == hashes)
}

func (e *editor) rename(path object.Path, key string, value any) {
	e.commit(e.inDoc(path).Parent().Child(key).Set(e.inDoc(path).Delete(e.doc), value), func() []splice {
		old := e.trail(path)[len(path)].Key
		start, end := e.text.start(old), e.text.scalarEnd(old)
		if old.Style != 0 {
			start, end = start+1, end-1
		}
		return []splice{{start, end, key}}
	})
}

// trail returns the root and then the entries along path, as far as they are written.
func (e *editor) trail(path object.Path) []manifest.Entry {
	trail := append([]manifest.Entry{{Value: e.text.Root}}, manifest.Trail(e.text.Root, path)...)
	if slices.ContainsFunc(trail, func(entry manifest.Entry) bool { return entry.Shared }) {
		e.leave(errShared)
	}
	return trail
}

// commit makes doc the value, if the splices make the text say so.
func (e *editor) commit(doc object.Document, splices func() []splice) {
	if e.err != nil {
		return
	}
	var all []splice
	if e.text.Root != nil {
		if all = splices(); e.err != nil {
			return
		}
	}
	for _, s := range all {
		e.hashes += strings.Count(s.text, "#") - bytes.Count(e.text.Bytes[s.start:max(s.start, s.end)], []byte("#"))
	}
	if e.submit != nil || e.text.Root == nil {
		if e.doc = doc; e.submit != nil && !e.submit(all) {
			e.leave(errLayout)
		}
		return
	}
	edited, ok := spliced(e.text.Bytes, all)
	text, readable := e.text.Rewritten(edited)
	if !ok || !readable || !reflect.DeepEqual(text.Value, doc) {
		e.leave(errLayout)
		return
	}
	e.text, e.doc = layoutOf(text), doc
}

// keepsComments reports whether each comment of an earlier text is still there.
func (e *editor) keepsComments(earlier layout) bool {
	for comment, count := range earlier.comments() {
		// The parser does not report a comment in every place.
		if e.text.comments()[comment] < count &&
			bytes.Count(e.text.Bytes, []byte(comment)) < bytes.Count(earlier.Bytes, []byte(comment)) {
			return false
		}
	}
	return true
}
