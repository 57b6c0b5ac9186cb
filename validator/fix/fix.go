// Package fix turns findings into edits of the user's files. It changes only the
// lines that it must, and leaves alone whatever it cannot edit safely.
package fix

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// maxRounds bounds the rounds of edits. One edit can uncover the next, but a real file needs four at most.
const maxRounds = 12

// A CheckFunc checks the user's files as they would be with the given texts in place of some.
type CheckFunc func(ctx context.Context, edited map[string][]byte) (*source.Input, finding.Result, error)

// A Plan is the edits that fix what can be fixed. Nothing is written until Write is called.
type Plan struct {
	// Files are those that change, by name.
	Files []*EditedFile
	// Notes are what a user should know of the edits, and LeftAlone what was not edited and why.
	Notes, LeftAlone []Notice
	// Before and After are the results of checking the files without and with the edits.
	Before, After finding.Result
}

// A state is the user's files after some rounds of edits.
type state struct {
	ctx   context.Context
	input *source.Input
	// result is what checking them gives, and first what it gave before any edit.
	result, first finding.Result
	// sets are the releases on which the files must work.
	sets []*schemas.Set
	// known holds the errors of result.
	known map[errorKey]bool
	// built gives the objects of each overlay.
	built func() map[string][]*object.Object
}

// objects returns, in order, those whose text has one of the words and that keep picks.
func (s *state) objects(keep func(*object.Object) bool, words ...string) (objects []*object.Object) {
	if len(words) == 0 {
		return nil
	}
	var mu sync.Mutex
	// the next check sees a cancellation
	_ = s.input.Mentioning(s.ctx, slices.Compact(slices.Sorted(slices.Values(words))), func(obj *object.Object) {
		if keep(obj) {
			mu.Lock()
			defer mu.Unlock()
			objects = append(objects, obj)
		}
	})
	slices.SortFunc(objects, func(a, b *object.Object) int {
		return cmp.Or(a.Source.Start().Compare(b.Source.Start()), cmp.Compare(a.Unit, b.Unit))
	})
	return objects
}

// Make plans the edits, in rounds that each end by checking the edited files.
// sets are the releases that must serve whatever version an object is moved to.
func Make(ctx context.Context, check CheckFunc, sets []*schemas.Set) (*Plan, error) {
	first, err := state{ctx: ctx, sets: sets}.with(check, nil)
	if err != nil {
		return nil, err
	}
	first.first = first.result
	vetoed := map[string]error{}
	for {
		a := attempt{vetoed: vetoed, files: map[string]*EditedFile{}, left: map[string]remark{}}
		last, err := a.run(check, first)
		if err != nil {
			return nil, err
		}
		// A change that turns out wrong may have led to others, so start again without it.
		if last != nil {
			return a.plan(last), nil
		}
	}
}

// with returns the state that the edited texts give.
func (s state) with(check CheckFunc, edited map[string][]byte) (_ *state, err error) {
	s.input, s.result, err = check(s.ctx, edited)
	s.known, s.built = errorKeys(s.result), sync.OnceValue(s.overlayObjects)
	return &s, err
}

func (s *state) overlayObjects() map[string][]*object.Object {
	built := map[string][]*object.Object{}
	for _, obj := range s.objects(func(obj *object.Object) bool { return obj.Unit != "" }, "kind") {
		built[obj.Unit] = append(built[obj.Unit], obj)
	}
	return built
}

// An attempt is one run of rounds.
type attempt struct {
	vetoed map[string]error
	files  map[string]*EditedFile
	notes  []remark
	left   map[string]remark
}

// run returns the last state, or nil if it has vetoed a change.
func (a *attempt) run(check CheckFunc, now *state) (_ *state, err error) {
	var all, unconfirmed []change
	for range maxRounds {
		// Moves come in rounds of their own, so that each can be compared with what it should give.
		made := a.apply(migrations(now))
		moved := len(made) > 0
		if !moved {
			// So do the edits that uncover errors, lest another edit be blamed for those.
			uncovering, others := typos(now)
			if made = a.apply(uncovering); len(made) == 0 {
				made = a.apply(slices.Concat(references(now), others, annotations(now)))
			}
			if len(made) == 0 {
				break
			}
			unconfirmed = append(unconfirmed, made...)
		}
		for _, c := range made {
			c.known = now.known
			all = append(all, c)
		}
		if now, err = now.with(check, a.edited()); err != nil || moved && !a.confirm(made, now) {
			return nil, err
		}
	}
	if !a.confirm(unconfirmed, now) || a.vetoHarmful(all, now) {
		return nil, nil
	}
	return now, nil
}

func (a *attempt) confirm(changes []change, now *state) bool {
	before := len(a.vetoed)
	for _, c := range changes {
		if c.confirm != nil {
			if err := c.confirm(now); err != nil {
				a.vetoed[c.key()] = err
			}
		}
	}
	return len(a.vetoed) == before
}

// apply makes the changes that it can, and returns them.
func (a *attempt) apply(changes []change) (made []change) {
	// From the end of each file, so that removing an item moves no path that is yet to be used.
	slices.SortStableFunc(changes, func(x, y change) int { return y.at.Compare(x.at) })
	changes = slices.CompactFunc(changes, func(x, y change) bool { return x.at == y.at && x.subject == y.subject })
	byFile := map[string][]change{}
	for _, c := range changes {
		c.revision = a.revisionOf(c.at.File)
		if err := a.vetoed[c.key()]; err != nil {
			a.leave(c, err)
		} else {
			byFile[c.at.File] = append(byFile[c.at.File], c)
		}
	}
	names := slices.Sorted(maps.Keys(byFile))
	files, failures := make([]*EditedFile, len(names)), make([][]error, len(names))
	inParallel(len(names), func(k int) { files[k], failures[k] = a.applyTo(names[k], byFile[names[k]]) })
	for k, name := range names {
		if changes = byFile[name]; files[k] != nil {
			a.files[name] = files[k]
		}
		for i, err := range failures[k] {
			if err != nil {
				a.leave(changes[i], err)
				continue
			}
			made = append(made, changes[i])
			delete(a.left, changes[i].key())
			if changes[i].note != "" {
				a.notes = append(a.notes, changes[i].remark(changes[i].note))
			}
		}
	}
	return made
}

func (a *attempt) applyTo(name string, changes []change) (*EditedFile, []error) {
	file := a.files[name]
	if file == nil {
		var err error
		if file, err = readFile(name); err != nil {
			return nil, slices.Repeat([]error{err}, len(changes))
		}
	}
	failures := file.apply(changes)
	file.revisions = append(file.revisions, file.after)
	return file, failures
}

func inParallel(count int, work func(int)) {
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), count, work)
}

func (a *attempt) leave(c change, reason error) {
	if _, known := a.left[c.key()]; !known {
		a.left[c.key()] = c.remark(fmt.Sprintf("%s: %v", c.subject, reason))
	}
}

// revisionOf counts the rounds of edits that a file has had.
func (a *attempt) revisionOf(name string) int {
	if file := a.files[name]; file != nil {
		return len(file.revisions) - 1
	}
	return 0
}

func (a *attempt) edited() map[string][]byte {
	edited := map[string][]byte{}
	for name, file := range a.files {
		if !bytes.Equal(file.before, file.after) {
			edited[name] = file.after
		}
	}
	return edited
}

func (a *attempt) plan(last *state) *Plan {
	plan := &Plan{Notes: a.placed(a.notes), LeftAlone: a.placed(a.leftAlone(last)), Before: last.first, After: last.result}
	for _, name := range slices.Sorted(maps.Keys(a.edited())) {
		plan.Files = append(plan.Files, a.files[name])
	}
	return plan
}
