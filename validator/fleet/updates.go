package fleet

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/apply"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// A Predecessor is a template as it is before a change, on the control plane as it is then.
type Predecessor struct {
	Plane *ControlPlane
	ResourceTemplate
	// isPending says that the scheduler has yet to see it. Members are asked for it only where that can matter.
	isPending bool
}

// A setting is all that decides what a member says of a document.
type setting struct {
	view int
	// rules is nil for a bare server.
	rules *scope.Scope
	// old is what the member holds, or nil for a create. isSame says that it holds this very delivery.
	old    *object.Object
	isSame bool
}

// A cohort is some members that are validated together.
type cohort struct {
	setting
	members karmada.MemberSet
}

func settingsOf(cohorts []cohort) []setting {
	settings := make([]setting, len(cohorts))
	for i, c := range cohorts {
		settings[i] = c.setting
	}
	return settings
}

// recall works out what the members have got so far. Their sets are in terms of this control plane.
func (d *dispatch) recall(deliveries []karmada.Delivery) {
	binding := d.template.Binding
	if was := d.template.Was; was != nil {
		binding = was.Binding
		d.past, _ = was.Plane.Deliver(was.withLacking(was.Plane), karmada.Options{RecordsVisits: true})
		for i := range d.past {
			d.past[i].Members = d.Counterparts(was.Plane.Fleet, d.past[i].Members)
		}
	} else if binding != nil {
		d.past = deliveries
	}
	if failures := failuresIn(binding); len(failures) > 0 {
		d.failing = d.Where(func(member *karmada.Member) bool { return failures[member.Name] != nil })
	}
}

func isSameDelivery(was, now karmada.Delivery) bool {
	return was.Failure == nil && (was.Last == now.Last || object.Equal(was.Content, now.Content))
}

// cohorts divides the members that get a delivery. Members that have the same rules and the same older delivery
// stay together. A member itself is asked only where that older delivery is not known, or would make for an error.
func (d *dispatch) cohorts(delivery karmada.Delivery, members karmada.MemberSet, final *variant) (all []cohort) {
	var unsure []cohort
	for past, was := range d.past {
		both := members.And(was.Members).Minus(d.failing)
		if both == karmada.NoMembers || was.Failure != nil {
			continue
		}
		members = members.Minus(both)
		isSame := isSameDelivery(was, delivery)
		isAsCreated := sync.OnceValue(func() bool { return d.isAsCreated(both, final, was) })
		for _, c := range d.byRules(both) {
			if c.isSame = isSame; isSame || c.rules == nil && isAsCreated() {
				all = append(all, c)
			} else if c.old = d.asHeld(past, c.view); len(d.running) > 0 && d.needsConfirming(final, c.setting) {
				unsure = append(unsure, c)
			} else {
				all = append(all, c)
			}
		}
	}
	return append(all, d.asked(append(unsure, d.byRules(members)...), delivery)...)
}

// byRules divides members by their schemas and their rules of admission.
func (d *dispatch) byRules(members karmada.MemberSet) (cohorts []cohort) {
	for _, class := range d.classes {
		for _, c := range d.bare(members.And(class.members)) {
			if !class.isEmpty { // a bare server spares most fleets the cost of admission
				c.rules = class.rules
			}
			cohorts = append(cohorts, c)
		}
	}
	return cohorts
}

// needsConfirming holds for a claim too, which the member gives a class, a volume and a phase.
func (d *dispatch) needsConfirming(final *variant, in setting) bool {
	d.validate(final, in)
	return in.old == nil || d.ref.Kind == "PersistentVolumeClaim" ||
		slices.ContainsFunc(final.findings[in], func(found finding.Finding) bool {
			return found.Rule == finding.ImmutableField || found.Rule == finding.ApplyRefused
		})
}

// asked returns the cohorts with what each member really holds, as far as it tells, and reports the conflicts.
func (d *dispatch) asked(unsure []cohort, delivery karmada.Delivery) (all []cohort) {
	ref := object.RefOf(delivery.Content)
	if len(d.running) == 0 || ref.Kind == "Namespace" && !d.Claims(d.template.Template) {
		return unsure // that a member has a Namespace already does no harm
	}
	var members, conflicting karmada.MemberSet
	for _, c := range unsure {
		members = members.Or(c.members)
	}
	held := d.heldBy(members, ref)
	for _, c := range unsure {
		absent := cohort{setting: setting{view: c.view, rules: c.rules}}
		for member := range d.In(c.members) {
			obj, isKnown := held[member]
			if !isKnown {
				continue
			}
			only := d.named(member.Name)
			switch c.members = c.members.Minus(only); {
			case obj == nil:
				absent.members = absent.members.Or(only)
			case !karmada.IsManaged(obj.Content) && !d.Overwrites(d.template.Template, delivery.Content):
				conflicting = conflicting.Or(only)
			default:
				all = append(all, cohort{setting{view: c.view, rules: c.rules, old: obj}, only})
			}
		}
		all = append(all, c, absent)
	}
	if conflicting != karmada.NoMembers {
		found := finding.NotApplied.At(object.NewPath("metadata", "name"),
			"the member already has an object of this name, which Karmada does not manage and will not replace").
			WithHint("to take it over, set conflictResolution: Overwrite in the propagation policy; or rename or delete one")
		d.add(karmada.Note{Finding: found, At: found.Path, Members: slices.Collect(d.In(conflicting))})
	}
	return slices.DeleteFunc(all, func(c cohort) bool { return c.members == karmada.NoMembers })
}

// asHeld returns an older delivery as the members of a view hold it, or nil if they may well not have it.
func (d *dispatch) asHeld(past, view int) *object.Object {
	return d.held.Get([2]int{past, view}, func() *object.Object {
		sent, target := d.past[past].Content, d.support.views[view].Target
		set := target.Schemas
		if target.Today != nil {
			set = target.Today
		}
		obj := &object.Object{Ref: object.RefOf(sent), Content: sent, Source: d.template.Was.Object.Source}
		if obj.Ref.Key() != d.ref.Key() || d.template.Was.isPending {
			return nil
		}
		response := d.validator.ValidateOn(d.ctx, set,
			validator.Request{Object: obj, Options: structure.Options{FromServer: true}})
		kind, _ := set.Lookup(obj.Ref.APIVersion, obj.Ref.Kind)
		if response.Outcome == nil || response.Excused != nil || slices.ContainsFunc(response.Findings, isRefusal) {
			return nil
		}
		stored, err := apply.Stored(response.Outcome, kind, set.Release)
		if err != nil {
			return nil
		}
		return object.New(withManagedKeys(apply.Settled(stored, sent), sent))
	})
}

// isRefusal leaves out a field that the member drops in silence.
func isRefusal(found finding.Finding) bool {
	return found.IsError() && found.Rule != finding.UnknownField
}

// withManagedKeys records, as Karmada does, which labels and annotations of a member's object it has sent.
func withManagedKeys(held, sent object.Document) object.Document {
	for _, field := range []string{"labels", "annotations"} {
		var keys []string
		for key := range object.Field[object.Document](sent, "metadata", field) {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		held = object.NewPath("metadata", "annotations", "resourcetemplate.karmada.io/managed-"+field).
			Set(held, strings.Join(keys, ","))
	}
	return held
}

// validate adds to a variant what it lacks of the given settings. Those that differ only in their view share work.
func (d *dispatch) validate(of *variant, settings ...setting) {
	for i, first := range settings {
		if _, isKnown := of.findings[first]; isKnown {
			continue
		}
		if of.common != nil && first.rules == nil && first.old == nil {
			d.validate(of.common, slices.DeleteFunc(slices.Clone(settings), func(in setting) bool {
				return in.rules != nil || in.old != nil
			})...)
			maps.Copy(of.findings, of.common.findings)
			continue
		}
		var members scope.Scope
		if first.rules != nil {
			members = *first.rules
		}
		var missing []setting
		for _, in := range settings[i:] {
			_, isKnown := of.findings[in]
			if first.view = in.view; !isKnown && in == first && !slices.Contains(missing, in) {
				missing, members.Targets = append(missing, in), append(members.Targets, d.support.views[in.view].Target)
			}
		}
		delivered := &object.Object{Ref: d.ref, Content: of.doc, Source: d.template.Object.Source}
		request := validator.Request{Object: delivered, Old: first.old, Options: structure.Options{FromServer: true}}
		if members.Way = scope.Create; first.isSame {
			request.Old = delivered
		} else if first.old != nil {
			var failure *karmada.Note
			if delivered.Content, failure = d.Retain(of.doc, first.old.Content); failure != nil {
				d.add(*failure)
			}
			members.Way = scope.Replace
		}
		for k, response := range d.validator.Validate(d.ctx, &members, request) {
			if first.old != nil {
				response.Findings = asUpdatedByKarmada(response.Findings, of.doc, delivered.Content)
			}
			of.findings[missing[k]], d.report.Gaps = response.Findings, d.report.Join(response.Gaps)
		}
	}
}

// asUpdatedByKarmada rewords what is said of a client's ways of applying, of which Karmada has just one.
// It leaves out what only a create would say of the values that are retained from the member, such as a Job's selector.
func asUpdatedByKarmada(findings []finding.Finding, sent, retained object.Document) []finding.Finding {
	findings = slices.DeleteFunc(findings, func(found finding.Finding) bool {
		own, _ := found.Path.Get(sent)
		kept, _ := found.Path.Get(retained)
		return (found.Rule == finding.InvalidValue || found.Rule == finding.RatchetedValue) && len(found.Path) > 0 &&
			!found.Path.Within(object.NewPath("metadata")) && !object.Equal(own, kept)
	})
	for i, found := range findings {
		if found.MergeFault != "" {
			findings[i].Message = "as an update of the member's object, " + found.MergeFault
			findings[i].Hint = "undo the change, or delete the object on the member for Karmada to make it anew"
		}
	}
	return findings
}
