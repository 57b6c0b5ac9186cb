package karmada

import (
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Coverage records which parts of the policies have any effect, while templates are delivered.
// It is safe for concurrent use, and may serve several fleets that share policy objects.
// Its zero value is ready, and a nil Coverage records nothing.
type Coverage struct {
	used sync.Map // of part

	mu sync.Mutex
	// templates holds the names of the templates, by all else that identifies them.
	templates map[object.Ref][]string
	// idled holds, for a step that did nothing, the note on the first template by name.
	idled  map[part]Note
	doubts map[doubt]Note
}

type doubt struct {
	part
	message string
}

func (c *Coverage) use(p part) {
	if c != nil && !c.isUsed(p) {
		c.used.Store(p, true)
	}
}

func (c *Coverage) isUsed(p part) bool {
	_, used := c.used.Load(p)
	return used
}

func (c *Coverage) idle(step part, note Note) {
	if c == nil || c.isUsed(step) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idled == nil {
		c.idled = map[part]Note{}
	}
	switch first, seen := c.idled[step]; {
	case seen && first.Object == note.Object && first.Message == note.Message:
		first.Members = append(first.Members, note.Members...)
		c.idled[step] = first
	// Having the value already, on any template, shows that the step is not a mistake.
	case !seen, note.Severity == finding.Info && first.Severity != finding.Info, note.Severity == first.Severity &&
		note.Object.Compare(first.Object) < 0:
		c.idled[step] = note
	}
}

// unplacedPart stands for the templates that a policy selects and that go nowhere.
func unplacedPart(p *Policy) part { return part{p.Object, -1} }

// pass records a template, and the override policies that select it, whether it is placed or not.
func (c *Coverage) pass(f *Fleet, ref object.Ref, placed *placement) {
	if c == nil {
		return
	}
	if ref.Namespace != "" {
		f.overrides.matching(ref.Namespace, placed.doc, c)
	}
	if placed.members() == NoMembers {
		for _, m := range append(f.overrides.matching("", placed.doc, nil),
			f.overrides.matching(ref.Namespace, placed.doc, nil)...) {
			c.use(unplacedPart(m.policy))
		}
	}
	c.Mention(ref)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, note := range placed.doubts {
		if c.doubts == nil {
			c.doubts = map[doubt]Note{}
		}
		c.doubts[doubt{part{policy: note.Policy}, note.Message}] = note
	}
}

// Mention records a template that a selector may have been meant for, though it need not select it.
func (c *Coverage) Mention(template object.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.templates == nil {
		c.templates = map[object.Ref][]string{}
	}
	scope := template
	scope.Name = ""
	c.templates[scope] = append(c.templates[scope], template.Name)
}

// MarkUndeliverable records a template that cannot be delivered for faults of its own, so that
// the policies that select it are not said to be idle.
func (c *Coverage) MarkUndeliverable(f *Fleet, t Template) {
	if c == nil {
		return
	}
	doc := t.content()
	for _, namespace := range []string{"", t.Ref().Namespace} {
		f.propagation.matching(namespace, doc, c)
		for _, m := range f.overrides.matching(namespace, doc, c) {
			for _, r := range m.policy.rules {
				c.use(r.part)
			}
		}
	}
}

// Matched reports whether the selector matched any template.
func (c *Coverage) Matched(selector *Selector) bool { return c.isUsed(selector.part) }

// Selected reports whether the policy selected any template.
func (c *Coverage) Selected(p *Policy) bool { return c.isUsed(part{policy: p.Object}) }

// Notes returns the parts of the policy that came to nothing, and what cannot be predicted of it.
// Call it once every template has passed. Selectors are left to [Coverage.Unmatched].
func (c *Coverage) Notes(p *Policy) (notes []Note) {
	if p.propagation != nil {
		for key, note := range c.doubts {
			if key.policy == p.Object {
				notes = append(notes, note)
			}
		}
	}
	for _, r := range p.rules {
		if !c.isUsed(r.part) && c.Selected(p) && r.target.members != NoMembers && len(r.steps) > 0 {
			note := p.note(finding.IdleOverride.At(r.at,
				"the rule never runs: nothing that the policy selects goes to a member that it targets").
				WithHint("compare its targetCluster with the placement of the propagation policy"))
			note.AwaitsMore = len(p.Selectors) == 0 || c.isUsed(unplacedPart(p)) ||
				slices.ContainsFunc(p.Selectors, func(each *Selector) bool { return each.Name == "" || !c.Matched(each) })
			notes = append(notes, note)
		}
		for _, step := range r.steps {
			if note, idled := c.idled[step.part]; idled && !c.isUsed(step.part) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// Unmatched says that a selector of the policy matched nothing, and guesses what it was meant for.
// With no template in the input there is nothing to say, unless the selector could never match.
func (c *Coverage) Unmatched(p *Policy, selector *Selector) []Note {
	switch {
	case selector.malformed != nil:
		return []Note{p.note(finding.UnmatchedSelector.At(selector.At.Child("labelSelector"),
			"the label selector is malformed, so it matches nothing: %v", selector.malformed))}
	case len(c.templates) == 0, isAlwaysThere(selector.Wanted()):
		return nil
	}
	wanted := selector.Wanted()
	found := finding.UnmatchedSelector.At(selector.At, "the selector matches no %s", wanted.Kind)
	var names, versions, namespaces []string
	for ref, inScope := range c.templates {
		if !strings.EqualFold(ref.Kind, wanted.Kind) {
			continue
		}
		sameName, sameNamespace := wanted.Name == "" || slices.Contains(inScope, wanted.Name), wanted.Namespace == "" ||
			wanted.Namespace == ref.Namespace
		switch {
		case sameName && sameNamespace && (ref.APIVersion != wanted.APIVersion || ref.Kind != wanted.Kind):
			versions = append(versions, ref.APIVersion+" "+ref.Kind)
		case sameNamespace:
			names = append(names, inScope...)
		case sameName && wanted.Name != "":
			namespaces = append(namespaces, ref.Namespace)
		}
	}
	isMistake := len(versions)+len(namespaces) > 0
	switch {
	case len(versions) > 0:
		found.Path = selector.At.Child("apiVersion")
		found = found.WithHint("select it as %s, which is how the control plane presents it to Karmada", slices.Min(versions))
	case slices.Contains(namespaces, ""):
		found = found.WithHint("a %s has no namespace: select it in a cluster-wide policy", wanted.Kind)
	case len(namespaces) > 0:
		found = found.WithHint("look at the namespace: the policy is for %s, and %s is in %s",
			finding.Quote(wanted.Namespace), wanted.Name, finding.Quote(slices.Min(namespaces)))
	case selector.specificity() == byName && slices.Contains(names, wanted.Name):
		found = found.WithHint("the input has it in a folder that seems to be for another control plane: " +
			"if it is not, list both in one entry of clusters:")
	case selector.specificity() == byName:
		found.Path = selector.At.Child("name")
		found = didYouMean(found, wanted.Name, names)
		isMistake = slices.ContainsFunc(names, func(name string) bool { return isTypoNotSibling(wanted.Name, name) })
	case selector.specificity() == byKind && c.Selected(p):
		found.Severity = finding.Info // one of several kinds, listed in case there are any
	}
	note := p.note(found)
	if note.AwaitsMore = !isMistake; note.AwaitsMore && p.Object.Source != nil && isOftenGenerated(wanted) {
		return nil
	}
	return []Note{note}
}

// isTypoNotSibling tells "wab" for "web" from "web-2" beside "web-1".
func isTypoNotSibling(wanted, name string) bool {
	const digits = "0123456789"
	return finding.IsTypo(wanted, name) && strings.TrimRight(wanted, digits) != strings.TrimRight(name, digits)
}
