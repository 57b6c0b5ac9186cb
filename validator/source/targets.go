package source

import (
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// RenderFor says what each group's units are rendered for, and must not be called during a reading.
// What has been rendered so far is kept where it suits the new targets too.
func (in *Input) RenderFor(ctx context.Context, targetsOf func(*Group) []render.Target) {
	in.kinds.indexes = map[schema.GroupKind]kindIndex{}
	for _, u := range in.units {
		u.output = sync.OnceValue(func() render.Output {
			if in.head != nil && u.twin != nil && (u.goesTo == nil || u.isAsInTwin()) {
				if output := u.twin.output(); output.Err == nil && !in.differsIn(output) {
					return output
				}
			}
			return u.renderFor(ctx, targetsOf, in.head == nil && u.twin != nil)
		})
		u.digests = digestsOf(u)
	}
}

// targetOf returns what holds until RenderFor is called.
func targetOf(release schemas.Release) render.Target {
	if !release.InCatalog() {
		release = schemas.Newest
	}
	return render.Target{Target: scope.Target{Schemas: schemas.Catalog(release)}}
}

func (u *unit) renderFor(ctx context.Context, targetsOf func(*Group) []render.Target, isUpgrade bool) render.Output {
	var used []*render.Output
	destinations := map[*render.Output][]render.Destination{}
	for _, group := range u.groups {
		for _, target := range targetsOf(group) {
			target.IsUpgrade = isUpgrade
			i := slices.IndexFunc(u.made, func(made *render.Output) bool { return made.Suits == nil || made.Suits(target) })
			if i < 0 {
				i, u.made = len(u.made), append(u.made, new(u.render(ctx, target)))
			}
			if destinations[u.made[i]] == nil {
				used = append(used, u.made[i])
			}
			to := render.Destination{Group: group.Name, Release: target.Schemas.Release}
			destinations[u.made[i]] = append(destinations[u.made[i]], to)
		}
	}
	if u.made = used; len(used) == 1 {
		return *used[0]
	}
	return joined(used, destinations)
}

// joined has once what several targets get alike.
func joined(outputs []*render.Output, destinations map[*render.Output][]render.Destination) (all render.Output) {
	type identity struct {
		json   string
		way    scope.Way
		repeat int
	}
	indexes, total := map[identity]int{}, 0
	for _, output := range outputs {
		repeats := map[string]int{}
		for _, obj := range output.Objects {
			id := identity{string(obj.JSON), obj.Way, repeats[string(obj.JSON)]}
			if _, isKnown := indexes[id]; !isKnown {
				indexes[id], all.Objects = len(all.Objects), append(all.Objects, obj)
			}
			repeats[id.json]++
			all.Objects[indexes[id]].Only = append(all.Objects[indexes[id]].Only, destinations[output]...)
		}
		all.Files, all.Folders = append(all.Files, output.Files...), append(all.Folders, output.Folders...)
		all.CreatedNamespaces = append(all.CreatedNamespaces, output.CreatedNamespaces...)
		all.Prunes, all.Err = all.Prunes || output.Prunes, errors.Join(all.Err, output.Err)
		total += len(destinations[output])
	}
	for i := range all.Objects {
		if len(all.Objects[i].Only) == total {
			all.Objects[i].Only = nil
		}
	}
	all.Report = func(to *finding.Collector) {
		for _, output := range outputs {
			output.Report(to)
		}
	}
	return all
}

// renderedAs returns what a renderer has said of an object: nothing, for that of a plain file.
func renderedAs(obj *object.Object) *render.Object {
	if source, isRendered := obj.Source.(*renderedSource); isRendered {
		return source.from
	}
	return &unrendered
}

var unrendered render.Object

// GoesTo reports whether an object of a group is rendered for one of its releases.
func GoesTo(obj *object.Object, group string, release schemas.Release) bool {
	only := renderedAs(obj).Only
	return only == nil || slices.Contains(only, render.Destination{Group: group, Release: release})
}

// ScopeFor returns a group's scope as it is for one object: with the targets that get it, and the way of its tool.
func ScopeFor(obj *object.Object, group *scope.Scope) *scope.Scope {
	made := renderedAs(obj)
	if made.Only == nil && made.Way == "" {
		return group
	}
	own := *group
	own.Targets = slices.DeleteFunc(slices.Clone(own.Targets), func(target scope.Target) bool {
		return !GoesTo(obj, group.Name, target.Schemas.Release)
	})
	if made.Way != "" {
		own.Way, own.HasNoPlaceholders, own.IsUnvalidated = made.Way, made.HasNoPlaceholders, made.IsUnvalidated
	}
	return &own
}

// OrderInUnit counts from 1, in the order in which a unit's objects are applied. It is 0 for that of a plain file.
func OrderInUnit(obj *object.Object) int {
	if source, isRendered := obj.Source.(*renderedSource); isRendered {
		return source.index + 1
	}
	return 0
}

// IsNeverUpdated reports whether an object's tool only ever creates it.
func IsNeverUpdated(obj *object.Object) bool { return renderedAs(obj).IsNeverUpdated }

// IsNeverDeleted reports whether an object stays when its unit no longer has it.
func IsNeverDeleted(obj *object.Object) bool { return renderedAs(obj).IsNeverDeleted }

// IsLeftAlone reports whether an object's tool is told not to apply it.
func IsLeftAlone(obj *object.Object) bool { return renderedAs(obj).IsLeftAlone }

// IsReplaced reports whether an object's tool deletes and creates it where an update is refused.
func IsReplaced(obj *object.Object) bool { return renderedAs(obj).IsReplaced }

// Revealed returns an object with the values of Secrets in place of its placeholders, or nil if it has no such.
func Revealed(obj *object.Object) *object.Object {
	text := renderedAs(obj).Revealed
	if text == nil {
		return nil
	}
	return render.Object{JSON: text, Source: func(*object.Object) object.Source { return obj.Source }}.Decode()
}

// Shown returns an object's content, or a variant of it, without the secret values that its renderer was given.
func Shown(obj *object.Object, content object.Document) object.Document {
	if secrets := renderedAs(obj).Secrets; secrets != nil {
		return secrets.HideIn(content)
	}
	return content
}

// ShownRef is Shown for an object's identity.
func ShownRef(obj *object.Object) object.Ref {
	if secrets := renderedAs(obj).Secrets; secrets != nil {
		return secrets.HideRef(obj.Ref)
	}
	return obj.Ref
}
