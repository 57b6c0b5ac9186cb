package fix

import (
	"errors"
	"iter"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// tryAll makes changes as if one by one, each whole or not at all, and returns for each why it was not made, or nil.
func (e *editor) tryAll(changes []change) []error {
	failures := make([]error, len(changes))
	for _, batch := range batches(changes) {
		e.tryBatch(changes, batch, failures)
	}
	return failures
}

// batches sorts changes, by index, into sets whose subtrees are apart. Those that overlap keep their order.
func batches(changes []change) (all [][]int) {
	// These count the batches up to the last that has a change at a path, and at or below it.
	at, below := map[string]int{}, map[string]int{}
	for i, c := range changes {
		subtree := c.subtree()
		paths := make([]string, len(subtree)+1)
		batch := below[subtree.String()]
		for depth := range paths {
			paths[depth] = subtree[:depth].String()
			batch = max(batch, at[paths[depth]])
		}
		if batch == len(all) {
			all = append(all, nil)
		}
		all[batch], at[paths[len(subtree)]] = append(all[batch], i), batch+1
		for _, path := range paths {
			below[path] = max(below[path], batch+1)
		}
	}
	for _, batch := range all {
		slices.Reverse(batch) // changes come from the end of the file, and splices at one offset must not
	}
	return all
}

// tryBatch halves a batch whose text comes out wrong, until it has the changes that are to blame.
func (e *editor) tryBatch(changes []change, batch []int, failures []error) {
	if len(batch) < 2 {
		for _, i := range batch {
			failures[i] = e.try(changes[i])
		}
		return
	}
	attempt, subtrees := *e, make([]object.Path, len(batch))
	for k, i := range batch {
		subtrees[k] = changes[i].subtree()
	}
	errs := attempt.together(subtrees, func(part *editor, k int) { changes[batch[k]].edit(part, changes[batch[k]].path) })
	switch hasFailed := errors.Join(errs...) != nil; {
	case attempt.err != nil || !hasFailed && !attempt.keepsComments(e.text):
		e.tryBatch(changes, batch[len(batch)/2:], failures)
		e.tryBatch(changes, batch[:len(batch)/2], failures)
	case hasFailed:
		for k, i := range batch {
			failures[i] = errs[k]
		}
		e.tryBatch(changes, slices.DeleteFunc(slices.Clone(batch), func(i int) bool { return failures[i] != nil }), failures)
	default:
		*e = attempt
	}
}

// try makes a change whole or not at all.
func (e *editor) try(c change) error {
	attempt := *e
	if c.edit(&attempt, c.path); errors.Is(attempt.err, errLayout) { // perhaps only since edits side by side have met
		attempt = *e
		attempt.oneByOne = true
		c.edit(&attempt, c.path)
	}
	if attempt.err == nil && !attempt.keepsComments(e.text) {
		return errors.New("a comment would be lost")
	}
	if attempt.err == nil {
		e.text, e.doc = attempt.text, attempt.doc
	}
	return attempt.err
}

// each edits the value at each path. No path may lie within another, and edit must keep within its own.
func (e *editor) each(paths []object.Path, edit func(*editor, object.Path)) {
	if e.oneByOne || len(paths) < 2 {
		for _, path := range paths {
			edit(e, path)
		}
		return
	}
	subtrees := make([]object.Path, len(paths))
	for i, path := range paths {
		subtrees[i] = e.obj.Join(path)
	}
	for _, err := range e.together(subtrees, func(part *editor, i int) { edit(part, paths[i]) }) {
		e.leave(err)
	}
}

// together edits parts of the document in step, and returns each one's failure. The first edits of all parts
// are one commit, then their second ones: the text is read as often for a thousand parts as for one.
func (e *editor) together(subtrees []object.Path, edit func(part *editor, i int)) []error {
	parts, nextEdit := make([]editor, len(subtrees)), make([]func() ([]splice, bool), len(subtrees))
	for i, subtree := range subtrees {
		value, _ := e.inDoc(subtree).Get(e.doc)
		parts[i] = editor{doc: object.Document{partKey: value}, obj: e.obj, subtree: subtree}
		var stop func()
		nextEdit[i], stop = iter.Pull(func(yield func([]splice) bool) {
			parts[i].submit = yield
			edit(&parts[i], i)
		})
		defer stop()
	}
	for e.err == nil {
		var all []splice
		doc, draft := e.doc, object.Draft{}
		for i := range parts {
			parts[i].text = e.text
			if splices, hasEdit := nextEdit[i](); hasEdit {
				all, doc = append(all, splices...), draft.Set(doc, e.inDoc(subtrees[i]), parts[i].doc[partKey])
			}
		}
		if len(draft) == 0 {
			break
		}
		e.commit(doc, func() []splice { return all })
	}
	failures := make([]error, len(parts))
	for i, part := range parts {
		failures[i] = part.err
	}
	return failures
}

// partKey is the one key in the doc of a part's editor.
const partKey = "part"

// inDoc returns where in e.doc the value is that a path from the document's root leads to.
func (e *editor) inDoc(path object.Path) object.Path {
	if e.submit == nil {
		return path
	}
	return object.NewPath(partKey).Join(path[len(e.subtree):])
}
