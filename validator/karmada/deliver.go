package karmada

import (
	"cmp"
	"slices"

	"github.com/karmada-io/karmada/pkg/util/imageparser"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// Options say how to deliver. The zero value behaves as Karmada does, and records nothing.
type Options struct {
	// CreateMissingParents makes a plaintext add create the maps on its way, which Karmada does not.
	CreateMissingParents bool
	// RecordsVisits keeps what [Shifts] goes by.
	RecordsVisits bool
	Coverage      *Coverage
}

// A Delivery is what some members get of one template, all by the same steps.
type Delivery struct {
	Members MemberSet
	// Content is the object that is sent, less Karmada's own labels and annotations. It holds
	// stand-ins for values that the control plane allocates: see [Delivery.Predicted].
	Content object.Document
	// Last is the object after the last step that changed it.
	Last *Revision
	// Failure is set if an override cannot be applied, and so nothing is sent and Content is nil.
	Failure *Note
	// Mistyped says that Karmada could not decode Last, whose schema will tell better what is wrong.
	Mistyped bool
	// Notes tell of what Karmada does to this delivery in silence.
	Notes []Note

	// Doubts say why Karmada may send something else, or nothing.
	Doubts []Note

	template *Template
	visits   []visit
}

// Predicted returns Content without the values that the control plane picks, such as node ports.
func (d Delivery) Predicted() object.Document { return d.template.withoutAllocated(d.Content) }

// Unchanged returns what Predicted would be with the template's own replicas and no override.
func (d Delivery) Unchanged() object.Document {
	return d.template.withoutAllocated((&Revision{Content: d.template.content()}).Sent())
}

// A run takes one template through the overrides.
type run struct {
	Options
	fleet    *Fleet
	template Template
	ref      object.Ref
	// stored is the template before any step.
	stored object.Document
	images memo.Map[string, *imageparser.Components]
	// longest holds, by its first item, each list that steps have appended to, with the room that is left in it.
	longest map[*any][]any
}

// A branch is some members on their way through the overrides, with all steps so far in common.
type branch struct {
	members  MemberSet
	last     *Revision
	remarks  []func(object.Document) *Note
	failure  *Note
	mistyped bool
	visits   []visit
}

// Deliver returns what the members get of the template, and notes on its placement.
// The cost grows with the number of deliveries, not of members.
func (f *Fleet) Deliver(t Template, options Options) (deliveries []Delivery, notes []Note) {
	doc := t.asApplied()
	r := &run{Options: options, fleet: f, template: t, ref: object.RefOf(doc)}
	placed := f.place(t, doc, r.Coverage)
	if !f.placed && !isNamespace(r.ref) {
		placed.doc = claimed(doc, object.Ref{Kind: "PropagationPolicy", Name: madeUp}) // as some policy will
	}
	doc = placed.doc
	r.stored = doc

	clusterWide := r.rules("", doc)
	for _, each := range placed.shares {
		if each.members == NoMembers {
			continue
		}
		revised, isSent := f.revise(placed, each.counts)
		if !isSent {
			continue
		}
		for _, b := range r.tier(branch{members: each.members, last: &Revision{Content: revised}}, clusterWide) {
			// Namespaced policies are matched against what the cluster-wide ones made.
			var namespaced []*rule
			if namespace := text(b.last.Content, "metadata", "namespace"); namespace != "" && b.failure == nil {
				namespaced = r.rules(namespace, b.last.Content)
			}
			for _, done := range r.tier(b, namespaced) {
				deliveries = append(deliveries, r.finish(done, placed.doubts))
			}
		}
	}
	r.Coverage.pass(f, r.ref, placed)
	if slices.ContainsFunc(placed.notes, func(note Note) bool { return note.Rule == finding.InterpreterFailed }) {
		r.Coverage.MarkUndeliverable(f, t)
	}
	for i := range placed.notes {
		placed.notes[i].Object = r.ref
	}
	return deliveries, placed.notes
}

// rules returns the rules of one tier that select doc, in the order in which they run.
func (r *run) rules(namespace string, doc object.Document) (rules []*rule) {
	matches := r.fleet.overrides.matching(namespace, doc, r.Coverage)
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.specificity, b.specificity), cmp.Compare(a.policy.ref.Name, b.policy.ref.Name))
	})
	for _, m := range matches {
		rules = append(rules, m.policy.rules...)
	}
	return rules
}

// tier runs the rules, and splits a branch wherever a rule is for only some of its members.
func (r *run) tier(start branch, rules []*rule) []branch {
	branches := []branch{start}
	for _, rule := range rules {
		first := rule.target.members.firstByte()
		for i := range len(branches) {
			if !branches[i].members.overlapsFrom(first, rule.target.members) {
				continue
			}
			b := branches[i]
			targeted := b.members.And(rule.target.members)
			r.Coverage.use(rule.part)
			if b.failure != nil {
				continue
			}
			if targeted != b.members {
				b.members = b.members.Minus(targeted)
				branches = append(branches, b)
			}
			b.members = targeted
			branches[i] = r.applyRule(b, rule)
		}
	}
	return branches
}

func (r *run) applyRule(b branch, rule *rule) branch {
	for _, step := range rule.steps {
		if r.RecordsVisits && step.pointer != "" {
			b.visits = append(slices.Clip(b.visits), visit{step, b.last.Content})
		}
		did := step.overrider.apply(step, b.last, r)
		if did.idle != nil {
			r.Coverage.idle(step.part, r.about(did.idle, b.members))
		} else {
			r.Coverage.use(step.part)
		}
		if did.failure != nil {
			b.failure, b.mistyped = did.failure, did.mistyped
			return b
		}
		b.remarks = append(slices.Clip(b.remarks), did.remarks...)
		if did.content != nil {
			b.last = &Revision{did.content, step, b.last, did.wrote, b.last.patched || step.Patch != nil}
		}
	}
	if text(b.last.Content, "kind") == "" && b.last.Step != nil {
		b.failure = b.last.Blame(finding.OverrideFailed.At(object.NewPath("kind"),
			"the override leaves an object with no kind"))
	}
	return b
}

// about completes a note on the template.
func (r *run) about(note *Note, members MemberSet) Note {
	complete := *note
	complete.Object, complete.Members = r.ref, slices.Collect(r.fleet.In(members))
	return complete
}

func (r *run) finish(b branch, doubts []Note) Delivery {
	d := Delivery{Members: b.members, Last: b.last, template: &r.template, visits: b.visits}
	for _, doubt := range doubts {
		if doubt.Members == nil || slices.ContainsFunc(doubt.Members, b.members.Has) {
			d.Doubts = append(d.Doubts, doubt)
		}
	}
	sent, err := finished(b.last.Content)
	if b.failure == nil && err != nil && b.last.patched {
		b.failure, b.mistyped = unprunable(b.last, err)
	}
	if b.failure != nil {
		failure := r.about(b.failure, b.members)
		if !r.fleet.release.has(failsPerMember) {
			failure.Message += "; on Karmada " + r.fleet.release.String() + " that can hold up the other members too"
		}
		d.Failure, d.Mistyped = &failure, b.mistyped
		return d
	}
	d.Content = r.withoutNulled(sent, b.last.Content)
	notes := r.silentChanges(b.last, sent)
	for _, remark := range b.remarks {
		notes = append(notes, remark(b.last.Content))
	}
	for _, note := range notes {
		if note != nil {
			d.Notes = append(d.Notes, r.about(note, b.members))
		}
	}
	return d
}
