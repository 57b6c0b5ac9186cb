package karmada

import (
	// A digest parses only if its hash is linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/distribution/reference"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

type imageOverrider struct {
	Predicate *struct {
		Path string `json:"path"`
	} `json:"predicate"`
	Component string   `json:"component"`
	Operator  Operator `json:"operator"`
	Value     string   `json:"value"`
}

var (
	legalTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(?:" + reference.TagRegexp.String() + ")$")
	})
	legalDigest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(?:" + reference.DigestRegexp.String() + ")$")
	})
)

func (o imageOverrider) apply(step *Step, before *Revision, r *run) effect {
	doc := before.Content
	var images []object.Path
	switch containers := containersPath(doc); {
	case o.Predicate != nil:
		path, failure := o.find(doc, r.stored)
		if failure != nil {
			return effect{failure: step.Note(step.At.Child("predicate", "path"), *failure)}
		}
		images = append(images, path)
	case containers == nil && text(doc, "kind") == "CronJob":
		return step.unreachable(doc, "give it predicate: {path: /spec/jobTemplate/spec/template/spec/containers/0/image}")
	case containers == nil:
		return step.unreachable(doc, "give it a predicate with the path of the image")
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
	for _, path := range images {
		value, _ := path.Get(doc)
		old, err := parseImage(text(value))
		if err != nil {
			found := finding.OverrideFailed.At(path, "imageOverrider cannot parse the image, which is %s",
				finding.Describe(r.stored, path, value))
			return effect{failure: step.Note(step.At, found.
				WithHint("give the container a valid image first, or set it with a plaintext overrider"))}
		}
		result, loss := o.change(old)
		if loss != nil && !finding.IsSecret(r.stored, path) {
			loss.Path = path
			did.remarks = append(did.remarks, loss.remark(step))
		}
		if result.String() != value {
			doc = path.Set(doc, result.String())
			did.content, did.wrote = doc, path
		}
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
		path := t.path.Join(object.Path{t.next()})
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
	for i, step := range t.path.Join(object.Path{t.next()}) {
		if step.IsIndex && strings.HasPrefix(tokens[i], "-") {
			return false
		}
	}
	return slices.Equal(tokens, object.PointerKeys(pointer))
}

// An image is a reference in the three parts that an overrider can change.
type image struct {
	registry, repository string
	// version is the tag or the digest. Where there are both, Karmada forgets the digest.
	version      string
	forgotDigest bool
}

func parseImage(written string) (image, error) {
	if _, err := reference.Parse(written); err != nil {
		return image{}, err
	}
	name, digest, _ := strings.Cut(written, "@")
	parsed := image{repository: name, version: digest}
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		parsed = image{repository: name[:colon], version: name[colon+1:], forgotDigest: digest != ""}
	}
	if host, rest, found := strings.Cut(parsed.repository, "/"); found &&
		(strings.ContainsAny(host, ".:") || host == "localhost") {
		parsed.registry, parsed.repository = host, rest
	}
	return parsed, nil
}

func (i image) String() string {
	name := i.repository
	if i.registry != "" {
		name = i.registry + "/" + name
	}
	switch {
	case strings.Contains(i.version, ":"):
		return name + "@" + i.version
	case i.version != "":
		return name + ":" + i.version
	}
	return name
}

// An imageLoss is a surprise in what an overrider made of an image.
type imageLoss struct {
	finding.Finding
	// stands reports whether it still holds for the image as it is sent.
	stands func(final string) bool
}

func (l *imageLoss) remark(step *Step) func(object.Document) *Note {
	return func(final object.Document) *Note {
		if value, exists := l.Path.Get(final); !exists || !l.stands(text(value)) {
			return nil
		}
		return step.Note(step.valueAt, l.Finding)
	}
}

func (o imageOverrider) change(old image) (image, *imageLoss) {
	result := old
	component := &result.version
	switch o.Component {
	case "Registry":
		component = &result.registry
	case "Repository":
		component = &result.repository
	}
	switch o.Operator {
	case Add:
		*component += o.Value
	case Replace:
		*component = o.Value
	case Remove:
		*component = ""
	}

	if o.Component == "Tag" {
		if o.Operator == Remove || legalTag().MatchString(result.version) || legalDigest().MatchString(result.version) {
			return result, nil
		}
		return old, &imageLoss{
			finding.IdleOverride.At(nil, "the override has no effect: %s is neither a tag nor a digest",
				finding.Quote(result.version)).
				WithHint("use only letters, digits, _, . and - in a tag, or sha256:… alone"),
			func(string) bool { return true },
		}
	}
	if old.forgotDigest {
		return result, &imageLoss{
			finding.OverrideLoses.At(nil, "imageOverrider drops the digest of an image that has both a tag and a digest").
				WithHint("write the image with its digest alone, or set the whole image with a plaintext overrider"),
			func(final string) bool {
				return !strings.Contains(final, "@") && strings.HasSuffix(final, ":"+old.version)
			},
		}
	}
	if _, err := reference.Parse(result.String()); err != nil {
		return result, &imageLoss{
			finding.OverrideLoses.At(nil, "imageOverrider makes %s, which no node can pull", finding.Quote(result.String())),
			func(final string) bool { return final == result.String() },
		}
	}
	return result, nil
}
