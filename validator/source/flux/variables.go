package flux

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

type postBuild struct {
	Substitute     map[string]string `json:"substitute"`
	SubstituteFrom []dataReference   `json:"substituteFrom"`
	Strategy       string            `json:"substituteStrategy"`
}

// A dataReference names a ConfigMap or a Secret.
type dataReference struct {
	reference
	Optional   bool   `json:"optional"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
}

// A variable is one that a Kustomization has a name for.
type variable struct {
	value string
	// at is where it is set.
	at object.Source
	// isSecret keeps its value out of the objects. isUnknown says that only the cluster has it.
	isSecret, isUnknown bool
}

// variables are those of one Kustomization.
type variables struct {
	step   *gitops.Step
	byName map[string]variable
	// isOpen says that the cluster may have others, and isOn that Flux substitutes at all.
	isOpen, isOn bool
}

var (
	variableName  = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)
	postBuildPath = specPath.Child("postBuild")
)

// readVariables reports false if the step has to stop.
func readVariables(s *gitops.Step, spec *postBuild) (*variables, bool) {
	v := &variables{step: s, byName: map[string]variable{}, isOpen: s.IsPartial}
	if spec == nil {
		return v, true
	}
	for _, from := range spec.SubstituteFrom {
		obj := s.Find(from.key("", s.Object))
		if obj == nil && s.Wait() {
			return nil, false
		} else if obj == nil {
			v.isOpen = true
			continue
		}
		data := gitops.DataOf(obj)
		v.isOpen = v.isOpen || len(data) == 0 // something fills it in
		for name, entry := range data {
			// The value may itself be waiting for a variable.
			isUnknown := entry.IsEncrypted || strings.Contains(entry.Text, "${")
			v.set(name, variable{entry.Text, render.Pinned(obj.Source, entry.Path), from.Kind == "Secret", isUnknown})
		}
	}
	for name, value := range spec.Substitute {
		at := render.Pinned(s.Object.Source, postBuildPath.Child("substitute", name))
		v.set(name, variable{value: value, at: at, isUnknown: strings.Contains(value, "${")})
	}
	v.isOn = v.isOpen || len(v.byName) > 0 || spec.Strategy == "Always"
	for _, name := range slices.Sorted(maps.Keys(v.byName)) {
		if !variableName.MatchString(name) {
			found := finding.SyncFailed.At(nil, "%s cannot be the name of a variable, so %s substitutes nothing",
				finding.Quote(name), s.Object.Ref).WithHint("use letters, digits and '_'")
			s.ReportOn(&object.Object{Ref: s.Object.Ref, Source: v.byName[name].at}, found)
		}
	}
	return v, true
}

func (v *variables) set(name string, to variable) {
	to.value = strings.ReplaceAll(to.value, "\n", "")
	v.byName[name] = to
}
