package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A TemplateLister gives what a control plane stores besides its Clusters and policies. It is safe for concurrent use.
type TemplateLister interface {
	// Templates returns those of a kind, with the namespace and name of like if it has them.
	// The error says why they are not known.
	Templates(ctx context.Context, like object.Ref) ([]*PackedTemplate, error)
	// Binding returns the placement that BindingOf gave for a template, or nil.
	Binding(template object.Ref) object.Document
	// Bound returns the apiVersions and kinds of the templates that have bindings.
	Bound() []object.Ref
}

// Named returns the templates of that name, or all for "".
func Named(templates []*PackedTemplate, name string) (named []*PackedTemplate) {
	for _, template := range templates {
		if name == "" || template.Ref.Name == name {
			named = append(named, template)
		}
	}
	return named
}

// A PolicyChange tells what new or replaced policies and Clusters do to the templates that a control plane stores.
type PolicyChange struct {
	Before, After *ControlPlane
	Policies      []Replacement
	// HasClusters says that a Cluster is added or replaced, which may move any template.
	HasClusters bool
	// IsAboutAll says that every template is affected, though it stays where it is.
	IsAboutAll bool
	// Followers and Holdings may be nil.
	Followers            *Followers
	Holdings             *Holdings
	CreateMissingParents bool
	Lister               TemplateLister
	Tally                *Tally

	// following holds the templates that gain or lose a parent.
	following map[object.Ref]bool
	earlier   memo.Lazy[*Holdings]
}

// A Replacement is a policy after a change, and before it unless it is new.
type Replacement struct{ Was, Now *karmada.Policy }

func (r Replacement) versions() []*karmada.Policy {
	return slices.DeleteFunc([]*karmada.Policy{r.Now, r.Was}, func(p *karmada.Policy) bool { return p == nil })
}

func isOverride(policy *karmada.Policy) bool { return karmada.IsOverridePolicy(policy.Object.Ref) }

// SelectedKinds returns, in a fixed order, the apiVersions and kinds that the picked policies name.
func (p *ControlPlane) SelectedKinds(picks func(*karmada.Policy) bool) []object.Ref {
	kinds := map[object.Ref]bool{}
	for _, policy := range slices.DeleteFunc(p.Policies(), func(policy *karmada.Policy) bool { return !picks(policy) }) {
		for _, selector := range policy.Selectors {
			kinds[object.Ref{APIVersion: selector.APIVersion, Kind: selector.Kind}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(kinds), object.Ref.Compare)
}

// Sought returns what to ask the lister for. An override with no selectors runs on all that is propagated.
func (c *PolicyChange) Sought(policy *karmada.Policy) (sought []object.Ref) {
	for _, selector := range policy.Selectors {
		if policy.Reaches(selector) {
			sought = append(sought, selector.Wanted())
		}
	}
	if len(policy.Selectors) == 0 && isOverride(policy) {
		sought = c.propagatedIn(policy.Namespace())
	}
	slices.SortFunc(sought, object.Ref.Compare)
	return slices.Compact(sought)
}

func (c *PolicyChange) propagatedIn(namespace string) []object.Ref {
	kinds := append(c.Lister.Bound(), c.After.SelectedKinds(func(policy *karmada.Policy) bool {
		return !isOverride(policy) && (namespace == "" || cmp.Or(policy.Namespace(), namespace) == namespace)
	})...)
	for i := range kinds {
		kinds[i].Namespace = namespace
	}
	if namespace == "" {
		kinds = append(kinds, object.Ref{APIVersion: "v1", Kind: "Namespace"})
	}
	return kinds
}

// Affected returns, in order, the templates that the change bears on, and why any that it was to select are not known.
func (c *PolicyChange) Affected(ctx context.Context) (affected []*PackedTemplate, unknown map[object.Ref]error) {
	unknown = map[object.Ref]error{}
	add := func(sought []object.Ref, mustKnow bool, picks func(object.Document) bool) {
		for _, like := range sought {
			templates, err := c.Lister.Templates(ctx, like)
			if err != nil && mustKnow {
				unknown[like] = err
			}
			for _, template := range templates {
				if picks(template.Outline) {
					affected = append(affected, template)
				}
			}
		}
	}
	if c.HasClusters || c.IsAboutAll {
		add(c.propagatedIn(""), true, func(object.Document) bool { return true })
	}
	for _, replacement := range c.Policies {
		for _, policy := range replacement.versions() {
			mayBeRelabelled := c.After.Relabels(policy)
			add(c.Sought(policy), policy == replacement.Now, func(outline object.Document) bool {
				return mayBeRelabelled || policy.Select(outline)
			})
		}
	}
	return inOrder(affected), unknown
}

// MentionNearMisses tells the tally of the templates that a selector which has matched none may have been meant for.
func (c *PolicyChange) MentionNearMisses(ctx context.Context) {
	for _, replacement := range c.Policies {
		for _, selector := range replacement.Now.Selectors {
			if like := selector.Wanted(); !c.Tally.Matched(selector) && replacement.Now.Reaches(selector) {
				like.Name = ""
				others, _ := c.Lister.Templates(ctx, like) // Affected has told of an error
				for _, other := range others {
					c.Tally.Mention(other.Ref)
				}
			}
		}
	}
}

// An Effect is what a change does to one template.
type Effect struct {
	// Template is placed as it is after the change.
	Template    ResourceTemplate
	Deliveries  []karmada.Delivery
	Differences []Difference
	finding.Gaps
	// New holds what the change brings, and any warning that a changed policy is to blame for.
	New []finding.Finding
	// Old holds the errors that were there before, if a changed policy is to blame or a repair has uncovered them.
	Old []finding.Finding
	// Unrelated holds the other findings that were there before.
	Unrelated []finding.Finding
	// HiddenBy is the failure of a policy that is not changed, behind which the change cannot be seen. It may be nil.
	HiddenBy *karmada.Note
}

// Place returns a template as it is placed before and after the change.
func (c *PolicyChange) Place(packed *PackedTemplate) (before, after ResourceTemplate, err error) {
	t, err := packed.Unpack()
	binding := c.Lister.Binding(packed.Ref)
	before = c.Before.AsBound(t, binding)
	switch {
	case c.mayMove(packed):
		after = c.After.Rescheduled(t, binding, c.Followers).Replacing(c.Before, t, binding)
	case c.IsAboutAll:
		after = before.Replacing(c.Before, t, binding)
	default:
		after = before
		after.Was = &Predecessor{Plane: c.Before, ResourceTemplate: before, isPending: before.Binding == nil}
	}
	if c.Holdings != nil {
		before.Holdings, after.Holdings = c.earlier.Get(c.holdingsBefore), c.Holdings
	}
	after.CreateMissingParents = c.CreateMissingParents
	return before, after, err
}

// Try returns the effect on one of the affected templates. It is safe for concurrent use.
func (c *PolicyChange) Try(ctx context.Context, packed *PackedTemplate) (e Effect, err error) {
	var before ResourceTemplate
	if before, e.Template, err = c.Place(packed); err != nil {
		return e, err
	}
	var report Report
	report, e.Deliveries = c.After.CheckTemplate(ctx, e.Template, c.Tally)
	after := finding.Merge(report.Findings)
	var earlier Report
	// Only a change that leaves something to say needs the template checked without it.
	if slices.ContainsFunc(after, func(found finding.Finding) bool {
		return found.IsError() || found.Severity == finding.Warning && c.blamed(found) == nil && !IsPlanned(found)
	}) {
		earlier, _ = c.Before.CheckTemplate(ctx, before, nil)
	}
	e.Gaps, e.Differences = report.Gaps, report.Differences
	c.classify(&e, packed, finding.Merge(earlier.Findings), after)
	for _, delivery := range e.Deliveries {
		if failure := delivery.Failure; failure != nil && failure.Policy != nil && c.blamed(failure.Finding) == nil &&
			c.After.InFocus(delivery.Members) && !finding.HasError(e.New) {
			e.HiddenBy = failure
		}
	}
	return e, nil
}

func (c *PolicyChange) mayMove(template *PackedTemplate) bool {
	return c.HasClusters || c.following[template.Ref] || slices.ContainsFunc(c.Policies, func(r Replacement) bool {
		return !isOverride(r.Now) && (r.Now.Select(template.Outline) || r.Was != nil && r.Was.Select(template.Outline))
	})
}

// Blames reports whether a finding is put down to a step of the policy.
func Blames(found finding.Finding, policy *karmada.Policy) bool {
	ref := policy.Object.Ref
	ref.APIVersion = "" // a step does not give its policy's
	return found.Override != nil && found.Override.Policy() == ref
}

// blamed returns the changed policy that is to blame for a finding, or nil.
func (c *PolicyChange) blamed(found finding.Finding) *Replacement {
	if i := slices.IndexFunc(c.Policies, func(r Replacement) bool { return Blames(found, r.Now) }); i >= 0 {
		return &c.Policies[i]
	}
	return nil
}

func (c *PolicyChange) classify(e *Effect, template *PackedTemplate, before, after []finding.Finding) {
	comparison := finding.Since(before, after)
	for i, found := range after {
		own, newOn := c.blamed(found), comparison.NewOn[i]
		// An error hides others. One that shows once that is fixed was there all along, unless its step is new.
		brought := slices.DeleteFunc(slices.Clone(newOn), func(target finding.TargetRef) bool {
			return found.IsError() && comparison.Cleared[target] && (own == nil ||
				own.Was != nil && own.Was.Select(template.Outline) &&
					own.Was.AlsoRuns(own.Now, found.Override.Path).And(c.After.named(target.Cluster)) != karmada.NoMembers)
		})
		switch {
		case own != nil && !found.IsError():
			e.New = append(e.New, found)
		case len(brought) > 0:
			e.New = append(e.New, found.On(brought))
		case own != nil, len(newOn) > 0:
			e.Old = append(e.Old, found)
		default:
			e.Unrelated = append(e.Unrelated, found)
		}
	}
}
