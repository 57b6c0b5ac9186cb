package argocd

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

type setSpec struct {
	GoTemplate        bool     `json:"goTemplate"`
	GoTemplateOptions []string `json:"goTemplateOptions"`
	TemplatePatch     string   `json:"templatePatch"`
}

// A set is an ApplicationSet being followed.
type set struct {
	*gitops.Step
	setSpec
	*templates
	// applications are those made so far, and names holds theirs.
	applications []render.Object
	names        map[string]bool
}

// A mistake is why Argo CD makes no Application of a set.
type mistake struct {
	at      object.Path
	message string
}

func (m *mistake) Error() string { return m.message }

// errStopped says that the step has given its own reason.
var errStopped = errors.New("stopped")

var templatePath = specPath.Child("template")

func applySet(s *gitops.Step) {
	spec, ok := gitops.Decode[setSpec](s, s.Object.Content["spec"])
	if !ok {
		return
	}
	made := &set{Step: s, setSpec: spec, templates: newTemplates(spec), names: map[string]bool{}}
	err := made.generateAll()
	if fault, isMistake := errors.AsType[*mistake](err); isMistake {
		s.Fail(finding.SyncFailed.At(fault.at, "%s", fault.message))
	} else if err == nil {
		output := render.Output{Objects: made.applications, Report: func(*finding.Collector) {}}
		s.Add("", s.Placed(output, gitops.Placement{}))
	} else if !errors.Is(err, errStopped) {
		s.Incomplete(err.Error())
	}
}

func (s *set) generateAll() error {
	for i, entry := range object.Field[[]any](s.Object.Content, "spec", "generators") {
		generator := object.Field[object.Document](entry)
		for _, kind := range kindsOf(generator) {
			if err := s.addApplications(generator, kind, specPath.Child("generators").Item(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *set) addApplications(generator object.Document, kind string, at object.Path) error {
	all, err := s.generate(generator, kind, at, 0)
	if err != nil {
		return err
	}
	// A generator's own template has the last word.
	own := object.Field[object.Document](generator, kind, "template")
	template := merged(object.Field[object.Document](s.Object.Content, "spec", "template"), withoutEmpty(own))
	for _, p := range all {
		doc, err := s.application(template, p.forTemplates())
		if err != nil {
			return err
		}
		name := object.RefOf(doc).Name
		if s.names[name] {
			return &mistake{templatePath.Child("metadata", "name"), "it makes two Applications named " + finding.Quote(name)}
		}
		text, _ := json.Marshal(doc) // a document holds only what JSON can
		lines := s.linesOf(doc, own, at.Child(kind, "template"), p)
		s.names[name] = true
		s.applications = append(s.applications, render.Object{
			JSON: text, Source: func(*object.Object) object.Source { return lines },
		})
	}
	if len(s.applications) > mostApplications {
		return errTooMany
	}
	return nil
}

// withoutEmpty drops what a generator's template has only because its schema asks for it.
func withoutEmpty(doc object.Document) object.Document {
	kept := object.Document{}
	for key, value := range doc {
		if inner, isMap := value.(object.Document); isMap {
			kept[key] = withoutEmpty(inner)
		} else if isSet(value) {
			kept[key] = value
		}
	}
	return kept
}

func (s *set) application(template, values object.Document) (object.Document, error) {
	filled, err := s.fill(template, values, templatePath)
	if err != nil {
		return nil, err
	}
	doc := object.Field[object.Document](filled)
	if at := specPath.Child("templatePatch"); s.TemplatePatch != "" {
		text, err := s.fillText(s.TemplatePatch, values, at)
		if err != nil {
			return nil, err
		}
		var patch object.Document
		if text, err := manifest.ToJSON([]byte(text)); err != nil || json.Unmarshal(text, &patch) != nil {
			return nil, &mistake{at, "filled in, the patch is not a map in YAML"}
		}
		doc = merged(doc, patch)
	}
	doc = merged(doc, object.Document{"apiVersion": s.Object.Ref.APIVersion, "kind": applicationKind.Kind})
	if namespace := s.Object.Ref.Namespace; namespace != "" {
		doc = merged(doc, object.Document{"metadata": object.Document{"namespace": namespace}})
	}
	return doc, nil
}

// linesOf has an Application's values in its template or, if one parameter has made a value, where that is written.
func (s *set) linesOf(doc, own object.Document, ownPath object.Path, p parameters) object.Source {
	return render.Routed(func(path object.Path) (object.Source, object.Path) {
		at := templatePath.Join(path)
		if value, _ := path.Get(own); isSet(value) && !object.IsCollection(value) {
			at = ownPath.Join(path)
		}
		written, _ := at.Get(s.Object.Content)
		value, _ := path.Get(doc)
		if object.IsCollection(value) || written == value {
			return s.Object.Source, at
		}
		for _, origin := range slices.Backward(p.origins) {
			if inner := parameterFor(object.Field[string](written), origin.Content); inner != nil {
				return render.Pinned(origin.Source, inner), nil
			}
		}
		return render.Pinned(s.Object.Source, at), nil
	})
}

var lastParameter = regexp.MustCompile(`\{\{-?\s*\.?([\w.]+)[^{]*$`)

// parameterFor returns the path, among some parameters, of the last that a template's text uses, or nil.
func parameterFor(template string, values any) object.Path {
	if match := lastParameter.FindStringSubmatch(template); match != nil {
		path := object.NewPath(strings.Split(match[1], ".")...)
		if _, isThere := path.Get(values); isThere {
			return path
		}
	}
	return nil
}
