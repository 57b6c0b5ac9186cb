package gitops

import (
	"context"
	"regexp"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// A RenderFunc gives what a unit comes to on a target.
type RenderFunc func(context.Context, render.Target) render.Output

// Lazily puts off a build until it is known that no earlier step has made it.
func Lazily(build func() RenderFunc) RenderFunc {
	built := sync.OnceValue(build)
	return func(ctx context.Context, target render.Target) render.Output { return built()(ctx, target) }
}

// A recipe is all that goes into a unit, besides files.
type recipe struct {
	key                  string
	applier              *object.Object
	data                 []*object.Object
	index                int
	isPartial, isApplied bool
}

func (r recipe) equals(other recipe) bool {
	return r.key != "" && r.key == other.key && r.index == other.index && r.isPartial == other.isPartial &&
		r.isApplied == other.isApplied && isSame(r.applier, other.applier) && slices.EqualFunc(r.data, other.data, isSame)
}

// A madePart is one unit of a step. Steps that would make the same share it, in a walk and with that of a base.
type madePart struct {
	render RenderFunc
	recipe
	// madeWith tells a base's own from its input's.
	madeWith *Tools
	// inputs has the files and folders that it is made from, and why those may not be all.
	inputs render.Output
	// found holds its objects that appliers can ask for, and apis the custom APIs that it has objects of.
	found []*object.Object
	apis  []string
	// texts are its objects or, for a chart, what those are made from.
	texts [][]byte
}

// Add gives the step a unit. key holds all that goes into that, besides the applier, the ConfigMaps and Secrets that
// the step has found, and the files that rendering reads. Without a key, the unit is never shared.
func (s *Step) Add(key string, draw RenderFunc) {
	s.add(key, func() *madePart { return s.rendered(draw) })
}

func (s *Step) add(key string, makeNew func() *madePart) {
	wanted := recipe{key, s.Object, slices.Clone(s.data), len(s.parts), s.IsPartial, s.IsApplied}
	part := wanted.madeIn(s.earlier)
	if head := wanted.madeIn(s.inHead); part == nil && head != nil && head.inputs.Err == nil && !s.Differs(head.inputs) {
		part = head
	}
	if part == nil {
		part = makeNew()
		part.recipe, part.madeWith = wanted, s.Tools
	}
	if s.parts = append(s.parts, part); part.inputs.Err != nil {
		s.err = part.inputs.Err
	}
	s.Take(part.inputs.Files...)
}

func (r recipe) madeIn(steps []*Step) *madePart {
	for _, other := range steps {
		if r.index < len(other.parts) && r.equals(other.parts[r.index].recipe) {
			return other.parts[r.index]
		}
	}
	return nil
}

var customVersion = regexp.MustCompile(`^\{"apiVersion":"([^"/]+)/`)

func (s *Step) rendered(draw RenderFunc) *madePart {
	output := draw(s.Context, s.Target)
	part := &madePart{
		render: draw, found: ObjectsOf("", output, IsInventoried),
		inputs: render.Output{Files: output.Files, Folders: output.Folders, Err: output.Err},
	}
	for _, obj := range output.Objects {
		part.texts = append(part.texts, obj.JSON)
		if match := customVersion.FindSubmatch(obj.JSON); match != nil && !schemas.IsBuiltInGroup(string(match[1])) {
			h := HeaderOf(obj)
			part.apis = append(part.apis, h.APIVersion, h.APIVersion+"/"+h.Kind)
		}
	}
	return part
}

// told returns a renderer that takes some APIs for served, except by a live cluster, which tells its own.
func (r RenderFunc) told(apis []string) RenderFunc {
	tell := func(target render.Target) render.Target {
		if target.Live == nil {
			target.UsedAPIs = apis
		}
		return target
	}
	return func(ctx context.Context, target render.Target) render.Output {
		output := r(ctx, tell(target))
		if suits := output.Suits; suits != nil {
			output.Suits = func(other render.Target) bool { return suits(tell(other)) }
		}
		return output
	}
}
