package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
)

// A denial is a plugin's objection to the field at path of a subject.
type denial struct {
	path          object.Path
	message, hint string
	// doubt is like a subject's.
	doubt string
	// isFinal says that no webhook or policy can mend it.
	isFinal bool
	// topic is a key. The refusal rests on all values below such a key, wherever it is.
	topic string
	// detail is the server's text, for a fault that validation found.
	detail string
}

func (s *subject) refuse(r denial) {
	path := s.written(r.path)
	if s.restsOnPlaceholder(path, r.topic) {
		return
	}
	found := s.reporter(r.isFinal, r.doubt).at(path, r.message)
	found.Hint, found.Detail = r.hint, r.detail
	s.add(found)
}

func (s *subject) warn(r denial) {
	if path := s.written(r.path); !s.restsOnPlaceholder(path, r.topic) {
		found := finding.AdmissionWarning.At(path, "the server warns of %s: %s", s.noun(), r.message)
		found.Hint = r.hint
		s.add(found)
	}
}

// refuseInvalid reports an error of validation, unless the written object has one there, which the user ignores.
func (s *subject) refuseInvalid(found finding.Finding) {
	path := s.written(found.Path)
	if slices.ContainsFunc(slices.Concat(s.Findings, s.added), func(other finding.Finding) bool {
		return slices.Equal(other.Path, path) && (other.IsError() || other.Rule == finding.PodsRefused)
	}) {
		return
	}
	r := denial{path: found.Path, message: found.Message, hint: found.Hint, detail: cmp.Or(found.Detail, found.Message)}
	switch isResource := slices.Contains(found.Path.Keys(), "resources"); {
	case isResource && s.defaulter != "":
		r.hint = "set both the request and the limit: " + s.defaulter + " fills in what is left out"
		r.doubt = s.limitsDoubt()
	case s.hasLongName() && slices.Equal(path, namePath) && strings.Contains(found.Detail, "no more than"):
		r = s.longName()
		r.detail = found.Detail
	}
	s.refuse(r)
}

var namePath = object.NewPath("metadata", "name")

// hasLongName reports whether the subject is the pod of a StatefulSet whose name leaves room for only a short hash.
func (s *subject) hasLongName() bool {
	return s.Kind.Kind == "StatefulSet" && s.groupKind() == podKind &&
		len(s.Object.Ref.Name) > controller.LongestPlainName
}

func (s *subject) longName() denial {
	return denial{
		path: namePath, hint: fmt.Sprintf("shorten the name to %d characters", controller.LongestPlainName),
		message: fmt.Sprintf("its name has %d characters, and their label %s, which adds a dash and a hash of up to 10, "+
			"may have only 63", len(s.Object.Ref.Name), appsv1.StatefulSetRevisionLabel),
	}
}

func (c *check) add(found finding.Finding) {
	if !slices.ContainsFunc(c.added, func(other finding.Finding) bool { return finding.Compare(found, other) == 0 }) {
		c.added = append(c.added, found)
	}
}

// restsOnPlaceholder lists as skipped a value that a tool fills in later, at a written path or below a topic.
func (c *check) restsOnPlaceholder(path object.Path, topic string) (rests bool) {
	if c.Object.Source == nil {
		return false
	}
	doc := c.Object.Content
	object.Walk(doc, func(at object.Path, _ any) {
		if (slices.Equal(at, path) || topic != "" && slices.Contains(at.Keys(), topic)) && placeholder.At(doc, at) {
			rests, c.gaps = true, c.gaps.Join(placeholder.Gaps(c.Object, slices.Clone(at)))
		}
	})
	return rests
}

var nouns = map[string]string{
	"Pod": "its pods", "PersistentVolumeClaim": "its claims", "Job": "its Jobs", "ReplicaSet": "its ReplicaSets",
}

func (s *subject) noun() string {
	if s.parent == nil {
		return "it"
	}
	return nouns[s.kind.Kind]
}

// A reporter words the refusals of one subject.
type reporter struct {
	rule        *finding.Rule
	noun, doubt string
}

func (s *subject) reporter(isFinal bool, doubt string) reporter {
	v := reporter{finding.PodsRefused, s.noun(), cmp.Or(doubt, s.doubt)}
	if s.parent == nil && s.groupKind() != podKind {
		v.rule = finding.AdmissionRefused
	}
	if v.doubt == "" && !isFinal && s.mutator != "" {
		v.doubt = "unless " + s.mutator + " mends this"
	}
	return v
}

func (v reporter) at(path object.Path, message string) finding.Finding {
	switch {
	case v.doubt != "":
		found := v.rule.At(path, "%s would be refused %s: %s", v.noun, v.doubt, message)
		found.Severity = finding.Warning
		return found
	case v.noun == "it":
		return v.rule.At(path, "it is refused: %s", message)
	}
	return v.rule.At(path, "%s are refused: %s", v.noun, message)
}
