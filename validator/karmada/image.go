package karmada

import (
	// A digest parses only if its hash is linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util/imageparser"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

type imageOverrider policyv1alpha1.ImageOverrider

func (o imageOverrider) apply(step *OverrideStep, before *Revision, r *run) effect {
	doc := before.Content
	var images []object.Path
	switch containers := containersPath(doc); {
	case o.Predicate != nil:
		path, failure := o.find(doc, r.stored)
		if failure != nil {
			return effect{failure: step.Note(step.pathAt, *failure)}
		}
		images = append(images, path)
	case containers == nil:
		return step.unreachable(doc, r.stored, func(containers object.Path) string {
			if containers == nil {
				return "give it a predicate with the path of the image"
			}
			return "select the " + r.ref.Kind + " in a policy of its own, and give the overrider predicate: {path: " +
				Pointer(containers.Item(0).Child("image").Keys()) + "}"
		})
	default:
		if before.patched || !isBuiltInWorkload(r.ref) {
			if err := decodeWorkload(doc); err != nil {
				return effect{mistyped: true,
					failure: step.Note(step.At, finding.OverrideFailed.At(nil, "imageOverrider cannot read the object: %v", err))}
			}
		}
		list, _ := containers.Get(doc)
		for i := range items(list) {
			images = append(images, containers.Item(i).Child("image"))
		}
	}

	var did effect
	var left []string
	for _, path := range images {
		value, _ := path.Get(doc)
		old, err := r.parseImage(text(value))
		if err != nil {
			found := finding.OverrideFailed.At(path, "imageOverrider cannot parse the image, which is %s",
				finding.Describe(r.stored, path, value))
			return effect{failure: step.Note(step.At, found.
				WithHint("give the container a valid image first, or set it with a plaintext overrider"))}
		}
		result, loss := o.change(*old, text(value))
		if o.Predicate == nil && o.Component == "Registry" && result.Hostname() != old.Hostname() {
			left = append(left, old.Hostname())
		}
		if loss != nil && !finding.IsSecret(r.stored, path) {
			loss.Path = path
			did.remarks = append(did.remarks, loss.remark(step))
		}
		if result.String() != value {
			doc = path.Set(doc, result.String())
			did.content, did.wrote = doc, path
		}
	}
	if left != nil {
		did.remarks = append(did.remarks, o.initImagesLeftOn(left, step, doc, r)...)
	}
	switch {
	case len(images) == 0:
		did.idle = step.Note(step.At, finding.IdleOverride.At(nil, "imageOverrider finds no container"))
	case did.content == nil && did.remarks == nil:
		return step.unchanged(images[0])
	}
	return did
}

// find follows the predicate, which unlike other paths knows no escapes and no negative index.
func (o imageOverrider) find(doc, stored object.Document) (object.Path, *finding.Finding) {
	patch := Patch{Operator: "override the image at", Path: o.Predicate.Path}
	t := follow(doc, patch.Tokens())
	var found finding.Finding
	switch {
	case len(t.rest) == 0 || !strings.HasPrefix(patch.Path, "/"):
		found = patch.diagnose(t, stored, nil)
	case !isLiteral(patch.Path, t) || t.next().IsIndex && len(t.rest) == 1:
		found = finding.OverrideFailed.At(t.path,
			"a predicate cannot reach %s: it takes no escapes or negative indices, and must end in a key", patch.Path).
			WithHint("use a plaintext overrider")
	default:
		path := t.end()
		value, exists := path.Get(doc)
		if _, isString := value.(string); isString && len(t.rest) == 1 {
			return path, nil
		}
		if found = patch.diagnose(t, stored, nil); exists && len(t.rest) == 1 {
			found = finding.OverrideFailed.At(path, "the predicate must lead to a string, but %s is %s", path.Name(),
				finding.Describe(stored, path, value))
		} else if t.next().IsIndex {
			found.Message += "; Karmada panics on this, which can hold up the other members too"
		}
	}
	return nil, &found
}

// isLiteral reports whether a path has neither an escape nor, as far as its trail goes, a negative index.
func isLiteral(pointer string, t trail) bool {
	tokens := strings.Split(pointer, "/")[1:]
	return !t.hasNegativeIndex(tokens) && slices.Equal(tokens, object.PointerKeys(pointer))
}

// parseImage parses an image once for all the rules that meet it. The result must not be modified.
func (r *run) parseImage(image string) (*imageparser.Components, error) {
	return r.images.Try(image, func() (*imageparser.Components, error) { return imageparser.Parse(image) })
}

// initImagesLeftOn returns a remark for each init container that stays behind, given the registries that the
// containers have left.
func (o imageOverrider) initImagesLeftOn(left []string, step *OverrideStep, doc object.Document, r *run) (
	remarks []func(object.Document) *Note,
) {
	path := containersPath(doc).Parent().Child("initContainers")
	containers, _ := path.Get(doc)
	for i, container := range items(containers) {
		written := text(container, "image")
		parsed, err := r.parseImage(written)
		// A replace is meant for every registry, and an add or a remove only for those that it has met.
		if err != nil || parsed.Hostname() == o.Value || o.Operator != Replace && !slices.Contains(left, parsed.Hostname()) {
			continue
		}
		at := path.Item(i).Child("image")
		loss := imageLoss{
			finding.InitImageKept.At(at, "the init container %s stays on its old registry: imageOverrider changes only "+
				"containers", finding.Quote(text(container, "name"))).
				WithHint("in a policy that selects only objects with init containers, repeat the overrider with "+
					"predicate: {path: %s}", Pointer(at.Keys())),
			func(final string) bool { return final == written },
		}
		remarks = append(remarks, loss.remark(step))
	}
	return remarks
}

// An imageLoss is a surprise in what an overrider made of an image.
type imageLoss struct {
	finding.Finding
	// stands reports whether it still holds for the image as it is sent.
	stands func(final string) bool
}

func (l *imageLoss) remark(step *OverrideStep) func(object.Document) *Note {
	return func(final object.Document) *Note {
		if value, exists := l.Path.Get(final); !exists || !l.stands(text(value)) {
			return nil
		}
		return step.Note(step.valueAt, l.Finding)
	}
}

// change returns what the overrider makes of an image, which is given both parsed and as it is written.
func (o imageOverrider) change(image imageparser.Components, written string) (imageparser.Components, *imageLoss) {
	get, set := image.TagOrDigest, image.SetTagOrDigest
	switch o.Component {
	case "Registry":
		get, set = image.Hostname, image.SetHostname
	case "Repository":
		get, set = image.Repository, image.SetRepository
	}
	var wanted string
	switch o.Operator {
	case Add:
		wanted = get() + o.Value
	case Replace:
		wanted = o.Value
	}
	if set(wanted); o.Component == "Tag" && o.Operator == Remove {
		image.RemoveTagOrDigest()
	}

	switch result := image.String(); {
	case o.Component == "Tag" && o.Operator != Remove && (get() != wanted || wanted == ""):
		return image, &imageLoss{
			finding.IdleOverride.At(nil, "the override has no effect: %s is neither a tag nor a digest",
				finding.Quote(wanted)).
				WithHint("use only letters, digits, _, . and - in a tag, or sha256:… alone"),
			func(string) bool { return true },
		}
	case o.Component == "Tag":
	case strings.Contains(written, "@") && image.Digest() == "":
		return image, &imageLoss{
			finding.OverrideLoses.At(nil, "imageOverrider drops the digest of an image that has both a tag and a digest").
				WithHint("write the image with its digest alone, or set the whole image with a plaintext overrider"),
			func(final string) bool {
				return !strings.Contains(final, "@") && strings.HasSuffix(final, ":"+image.Tag())
			},
		}
	default:
		if _, err := imageparser.Parse(result); err != nil {
			return image, &imageLoss{
				finding.OverrideLoses.At(nil, "imageOverrider makes %s, which no node can pull", finding.Quote(result)),
				func(final string) bool { return final == result },
			}
		}
	}
	return image, nil
}
