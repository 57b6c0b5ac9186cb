package validator

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An edit is what the files change in one fleet.
type edit struct {
	// policies holds each policy of the files, and the stored one that it replaces.
	policies []*karmada.Policy
	// members says that the files add or replace a Cluster, which may move any template.
	members bool
}

func (u *underlay) editOf(f *Fleet) (e edit) {
	e.members = slices.ContainsFunc(f.Members(), func(member *karmada.Member) bool { return member.Cluster.Source != nil })
	for _, policy := range f.Policies() {
		if policy.Object.Source == nil {
			continue
		}
		e.policies = append(e.policies, policy)
		if stored := u.before.Policy(policy.Object); stored != nil {
			e.policies = append(e.policies, stored)
		}
	}
	return e
}

// touches reports whether the edit bears on a template, and whether it may outdate its binding.
func (e edit) touches(template *object.Object) (touched, moved bool) {
	for _, policy := range e.policies {
		if policy.Select(template.Content) {
			touched, moved = true, moved || !karmada.IsOverridePolicy(policy.Object.Ref)
		}
	}
	return touched || e.members, moved || e.members
}

// scopes returns the kinds that the edit may touch, each with its namespaces; none stands for all.
func (u *underlay) scopes(e edit) map[groupKind]cluster.Patterns {
	scopes := map[groupKind]cluster.Patterns{}
	add := func(kind groupKind, namespace string) {
		if named, known := scopes[kind]; namespace == "" {
			scopes[kind] = nil
		} else if !known || named != nil && !slices.Contains(named, namespace) {
			scopes[kind] = append(named, namespace)
		}
	}
	addSelected := func(policy *karmada.Policy, namespace string) {
		for _, selector := range policy.Selectors {
			add(groupKind{schemas.API{APIVersion: selector.APIVersion}.Group(), selector.Kind}, namespace)
		}
	}
	addPropagated := func(namespace string) {
		add(groupKind{"", "Namespace"}, namespace)
		for template := range u.bindings {
			add(template.groupKind, namespace)
		}
		for _, policy := range u.before.Policies() {
			if !karmada.IsOverridePolicy(policy.Object.Ref) {
				addSelected(policy, namespace)
			}
		}
	}
	if e.members {
		addPropagated("")
	}
	for _, policy := range e.policies {
		if addSelected(policy, policy.Namespace()); len(policy.Selectors) == 0 {
			addPropagated(policy.Namespace())
		}
	}
	return scopes
}

// checkTouched checks the stored templates that the files' policies and Clusters bear on, and passes
// on their deliveries. Call it after the files' own templates. It leaves out the faults that are
// there without the files too, unless their line to edit is in the files.
func (c *fleetCheck) checkTouched(ctx context.Context, createParents bool, each func(*Fleet, *object.Object, []karmada.Delivery)) {
	u := c.underlay
	if u == nil {
		return
	}
	before, after := *c.Validator, *c.Validator
	before.to, after.to = &finding.Collector{}, &finding.Collector{}
	for overlay, f := range c.fleets {
		e := u.editOf(f)
		c.listTouched(ctx, e, func(obj *object.Object) {
			for _, scope := range []string{"", overlay} {
				if _, isReplaced := u.replaced.Load(scopedKey{scope, keyOf(obj.Ref)}); isReplaced {
					return
				}
			}
			t := u.template(obj)
			touched, moved := e.touches(obj)
			if !touched {
				f.Deliver(t.Template, karmada.Options{Survey: &c.tally.survey}) // a selector may have been meant for it
				return
			}
			c.to.Check(finding.Checked{Object: obj.Ref, Cluster: u.Name})
			failedBefore := storedFailure(u.before, before.CheckTemplate(u.before, t, nil)) != nil
			if t.createParents = createParents; moved {
				t.RequiredOn = u.requiredOn(f, t).Or(c.required[scopedObject{overlay, obj.Ref}])
				t.Binding, t.Outdated = nil, t.Binding
			}
			deliveries := after.CheckTemplate(f, t, &c.tally)
			if failure := storedFailure(f, deliveries); failure != nil && failedBefore {
				c.to.Incomplete(obj.Ref.String(), fmt.Sprintf("the stored %s fails on it already, which hides what the files do to it: %s", failure.Policy.Ref, failure.Message))
			}
			each(f, obj, deliveries)
		})
	}
	for _, old := range c.to.AddNews(after.to, before.to) {
		if old.Severity == finding.Error {
			c.to.Skip(old.Object.String(), "the errors that it has without the files too, which a scan shows")
		}
	}
}

// storedFailure returns the first failure of an override that is not in the files, or nil.
func storedFailure(f *Fleet, deliveries []karmada.Delivery) *karmada.Note {
	for _, delivery := range deliveries {
		failure := delivery.Failure
		if failure != nil && failure.Policy != nil && failure.Policy.Source == nil && delivery.Members.And(f.focus) != karmada.NoMembers {
			return failure
		}
	}
	return nil
}

func (c *fleetCheck) listTouched(ctx context.Context, e edit, each func(*object.Object)) {
	var lists errgroup.Group
	lists.SetLimit(clustersAtOnce)
	for kind, namespaces := range c.underlay.scopes(e) {
		lists.Go(func() error {
			if err := c.underlay.listKinds(ctx, []groupKind{kind}, namespaces, each); err != nil {
				c.to.Incomplete(c.underlay.Name+": stored templates", err.Error())
			}
			return nil
		})
	}
	_ = lists.Wait()
}
