package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// A Step is one applier being followed. It remembers what it was told, and is taken again if that changes.
type Step struct {
	*Tools
	Context context.Context
	Object  *object.Object
	// IsPartial says that something out of view may patch or substitute the applier.
	IsPartial bool
	// IsApplied says that another step has made the applier.
	IsApplied bool
	// SeesRepository says that the input is all of the applier's repository.
	SeesRepository bool
	// Destination, if set, names the cluster that its units go to, in place of the one that it is in.
	Destination string
	// IsSpoke says that the name is only its own cluster's, and that another hub may mean another by it.
	IsSpoke bool
	// Namespace, if set, is where its units put their objects.
	Namespace string
	// HomeName, if set, suits the cluster that it is in. Syncs says that it keeps a cluster in step with a repository.
	HomeName string
	Syncs    bool

	view view
	// mayWait says that what it lacks may yet turn up, and waits that it has stopped for that.
	mayWait, waits bool
	stillHolds     []func(view) bool

	// earlier are the steps that were taken for an applier in the same place, and inHead the same in a base's input.
	earlier, inHead []*Step
	// data are the ConfigMaps and Secrets that it has found.
	data  []*object.Object
	parts []*madePart
	// files are real paths that it has read, and folders those of which it has all.
	files, folders []string
	findings       []finding.Finding
	gaps           finding.Gaps
	err            error
}

// A view is what is known, to an applier in one cluster, at one point of a walk.
type view struct {
	own, anywhere *Inventory
	repository    *repository
}

// Take keeps files, or all that is in folders, from being checked alone.
func (s *Step) Take(paths ...string) {
	for _, path := range paths {
		if info, err := s.Files.Stat(path); err == nil && info.IsDir() {
			s.folders = append(s.folders, s.Files.RealPath(path))
		} else {
			s.files = append(s.files, s.Files.RealPath(path))
		}
	}
}

// Wait reports whether the step should stop, since what it lacks may yet turn up. It is then taken again.
func (s *Step) Wait() bool {
	s.waits = s.mayWait
	return s.waits
}

func ask[T any](s *Step, question func(view) T, areSame func(a, b T) bool) T {
	answer := question(s.view)
	s.stillHolds = append(s.stillHolds, func(now view) bool { return areSame(answer, question(now)) })
	return answer
}

func isSame(a, b *object.Object) bool {
	return a == b || a != nil && b != nil && a.Source.Start() == b.Source.Start() &&
		object.Equal(a.Content, b.Content)
}

// Find returns an object of the applier's own cluster, or nil.
func (s *Step) Find(key object.Key) *object.Object {
	obj := ask(s, func(v view) *object.Object { return v.own.Find(key) }, isSame)
	if key.Group == "" {
		s.data = append(s.data, obj)
	}
	return obj
}

// FindAnywhere is Find for what is often put on a cluster by hand: it also takes an object from elsewhere in the input.
func (s *Step) FindAnywhere(key object.Key) *object.Object {
	if obj := s.Find(key); obj != nil || s.mayWait {
		return obj
	}
	return ask(s, func(v view) *object.Object { return v.anywhere.Find(key) }, isSame)
}

// List returns the objects of a kind that a test picks: those of the applier's cluster, or else of all the input.
func (s *Step) List(kind schema.GroupKind, picks func(*object.Object) bool) []*object.Object {
	return ask(s, func(v view) (objects []*object.Object) {
		for _, inventory := range []*Inventory{v.own, v.anywhere} {
			objects = slices.DeleteFunc(inventory.List(kind), func(obj *object.Object) bool { return !picks(obj) })
			if len(objects) > 0 {
				break
			}
		}
		return objects
	}, func(a, b []*object.Object) bool { return slices.EqualFunc(a, b, isSame) })
}

// Report adds a finding at its path in the applier.
func (s *Step) Report(found finding.Finding) { s.ReportOn(s.Object, found) }

// ReportOn adds a finding at its path in an object that the applier needs.
func (s *Step) ReportOn(obj *object.Object, found finding.Finding) {
	found.Object = obj.Ref
	s.findings = append(s.findings, found.At(obj, found.Path))
}

// Fail reports a mistake at a path of the applier, for which its controller applies nothing.
func (s *Step) Fail(found finding.Finding) {
	s.Report(found)
	// Ignoring the error must not turn what nobody has checked green.
	s.Incomplete("it has an error: mend that first")
}

// CheckOutput ends the reason for what fleetvet cannot render.
const CheckOutput = ": pipe what it gives into `fleetvet check -`, and accept this gap in the settings"

const unknownVariable = "a variable whose value is not known: add the ConfigMap or Secret that has it"

// Incomplete says why what the applier applies is not checked.
func (s *Step) Incomplete(reason string) {
	s.err = errors.New(reason)
	s.gaps.Incomplete = append(s.gaps.Incomplete, s.gap("what it applies is not checked: "+reason))
}

// Lacks is Incomplete for a remote source. Its address goes with the applier, so that a report can group by the cause.
func (s *Step) Lacks(address string, cause error) {
	s.err = fmt.Errorf("it needs %s, and %w", address, cause)
	gap := s.gap("what it applies is not checked, for want of its source: " + cause.Error())
	gap.Source += " (" + address + ")"
	gap.Remote, _, _ = strings.Cut(address, " ") // a chart's has its version
	gap.IsUncached = errors.Is(cause, fetch.ErrNotCached)
	s.gaps.Incomplete = append(s.gaps.Incomplete, gap)
}

// Skip says what is left out of the applier's units on purpose.
func (s *Step) Skip(reason string) { s.gaps.Skipped = append(s.gaps.Skipped, s.gap(reason)) }

func (s *Step) gap(reason string) finding.Gap {
	return finding.Gap{
		Source: s.Object.Ref.String(), Reason: reason, Files: []string{s.Object.File()}, Object: s.Object.Ref,
	}
}

// own returns the part that carries what the step itself has to say, or none if that is nothing.
func (s *Step) own() []*madePart {
	if s.findings == nil && s.gaps.Skipped == nil && s.gaps.Incomplete == nil {
		return nil
	}
	output := render.Output{Report: func(to *finding.Collector) {
		to.Add(s.findings...)
		to.AddGaps(s.gaps)
	}}
	if s.gaps.Incomplete != nil {
		output.Err = s.err
	}
	return []*madePart{{render: func(context.Context, render.Target) render.Output { return output }}}
}
