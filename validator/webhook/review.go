package webhook

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/object"
)

// mostRemarks bounds a review's remarks of each severity. No reply has room for more.
const mostRemarks = 30

// A review is what there is to say about one change to a control plane.
type review struct {
	remarks []remark
	// omitted counts the findings that there was no room for.
	omitted int
	// stopped says that some templates were not looked at, since others had shown errors.
	stopped bool
}

// A remark is an error, a warning, or something that was not checked.
type remark struct {
	// Finding has only an Object, if any, where unchecked is set.
	finding.Finding
	unchecked string
	// others counts the further templates of which just the same holds.
	others int
	// isOld marks an error that the change does not bring.
	isOld bool
	// isBehindFailure marks a template that is unchecked since another policy fails on it.
	isBehindFailure bool
	// quotes holds the stored objects that the remark may tell of. One with no name stands for all of its
	// kind in its namespace. Members are named by Targets, and by the hint of an UnmatchedMember.
	quotes []object.Ref
	// alone, if set, says as much from nothing but the policy under review and the catalog.
	alone *finding.Finding
}

func (r remark) blocks() bool { return r.IsError() && !r.isOld }

func (r *review) blocks() bool { return slices.ContainsFunc(r.remarks, remark.blocks) }

func newReview(plane *fleet.ControlPlane) *review {
	r := &review{}
	if plane.Unvalidated() > 0 {
		r.add(remark{unchecked: "the deliveries to the members for whose release there are no schemas"})
	}
	return r
}

// add folds remarks that differ only in their objects and members into the first.
func (r *review) add(remarks ...remark) {
	for _, added := range remarks {
		peers, same := 0, -1
		for i, other := range r.remarks {
			if other.blocks() == added.blocks() && other.Severity == added.Severity {
				if peers++; other.repeats(added) {
					same = i
				}
			}
		}
		switch {
		case added.Severity == finding.Info:
		case same >= 0 && r.remarks[same].Object != added.Object:
			r.remarks[same].others++
		case same >= 0:
		case peers < mostRemarks:
			r.remarks = append(r.remarks, added)
		default:
			r.omitted++
		}
	}
}

func (r remark) repeats(other remark) bool {
	if r.Rule == nil || other.Rule == nil {
		return r.unchecked == other.unchecked
	}
	r.Object = other.Object
	return finding.Compare(r.Finding, other.Finding) == 0
}

// remarksOf returns a report on an object as remarks.
func remarksOf(report fleet.Report, about object.Ref) (remarks []remark) {
	for _, gap := range slices.Concat(report.Incomplete, report.Skipped) {
		if gap.Source != about.String() {
			gap.Reason = gap.Source + ": " + gap.Reason
		}
		remarks = append(remarks, remark{Finding: finding.Finding{Object: about}, unchecked: gap.Reason})
	}
	for _, found := range finding.Merge(report.Findings) {
		remarks = append(remarks, remark{Finding: found})
	}
	return remarks
}

// reviewTemplate says what members would make of a template that is about to be stored, and of what it takes along.
func reviewTemplate(ctx context.Context, plane *fleet.ControlPlane, lister fleet.TemplateLister,
	obj, old *object.Object,
) (*review, error) {
	t, err := plane.InPreferredVersion(ctx, obj)
	if err != nil {
		preferred := plane.Target.Schemas.Preferred(obj.Ref.Group(), obj.Ref.Kind)
		unchecked := "its deliveries, since Karmada sends it as " + preferred.APIVersion
		return &review{remarks: []remark{{unchecked: unchecked}}}, nil
	}
	// The change may be to the very labels that got it its binding.
	binding := lister.Binding(obj.Ref)
	if plane.Claims(t.Template) && (old == nil || !mayMove(obj, old)) {
		t = plane.AsBound(t, binding)
	} else {
		t = plane.Rescheduled(t, binding, nil)
	}
	change := &fleet.PolicyChange{Before: plane, After: plane, Lister: lister}
	if t.Holdings = holdingsFor(ctx, change); old != nil {
		if was, err := plane.InPreferredVersion(ctx, old); err == nil {
			t = t.Replacing(plane, was, binding)
		}
	}
	var tally fleet.Tally
	report, deliveries := plane.CheckTemplate(ctx, t, &tally)
	report.Add(tally.Conclude(ctx))
	if len(deliveries) == 0 && len(report.Findings) == 0 {
		return &review{}, nil
	}
	r := newReview(plane)
	r.add(slices.DeleteFunc(remarksOf(report, obj.Ref), func(item remark) bool {
		return item.Rule == finding.NotPlaced // what it waits for may be next in its folder
	})...)
	for i := range r.remarks {
		r.remarks[i].quotes = policiesBehind(ctx, plane, r.remarks[i], t, nil)
	}
	if t.Was != nil && plane.MayHaveDependencies(t.Ref()) {
		change.Followers = &fleet.Followers{}
		change.Followers.Add(plane, t)
		r.addReleased(ctx, change, nil)
	}
	required, lost := requiredBy(plane, t)
	r.add(lost...)
	return r, r.addDependencies(ctx, plane, lister, required)
}

func mayMove(obj, old *object.Object) bool {
	differsIn := func(keys ...string) bool {
		return !object.Equal(object.Field[any](obj.Content, keys...), object.Field[any](old.Content, keys...))
	}
	return differsIn("metadata", "labels") || differsIn("spec", "replicas") || differsIn("spec", "parallelism")
}

// holdingsFor leaves half of a review's time for asking members.
func holdingsFor(ctx context.Context, change *fleet.PolicyChange) *fleet.Holdings {
	holdings := &fleet.Holdings{Locate: change.Locate}
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		holdings.Deadline = time.Now().Add(time.Until(deadline) / 2)
	}
	return holdings
}

// recoverAsError turns a panic into an error that tells where it was, but none of its values. Defer it.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a panic of type %T\n%s", cause, debug.Stack())
	}
}
