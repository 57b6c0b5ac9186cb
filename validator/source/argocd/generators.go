package argocd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
)

const mostApplications = 5_000

var errTooMany = fmt.Errorf("its generators give more than %d Applications: split it", mostApplications)

// parameters are what a generator gives for one Application. Without Go templates, their keys have dots.
type parameters struct {
	values object.Document
	// origins are the list elements and files that they are written in.
	origins []manifest.Value
	// hasStringValues says that the parameter "values" is a git or cluster generator's, and so a map of strings.
	hasStringValues bool
}

// forTemplates returns the parameters with that type, in which a key that is not there is an empty string.
func (p parameters) forTemplates() object.Document {
	all := maps.Clone(p.values)
	if own, isMap := all["values"].(object.Document); isMap && p.hasStringValues {
		all["values"] = flattened(own)
	}
	return all
}

var generatorKinds = []string{
	"list", "clusters", "git", "scmProvider", "clusterDecisionResource", "pullRequest", "matrix", "merge", "plugin",
}

// kindsOf returns the generators that one entry of a list has, or else the key that stands in place of one.
func kindsOf(generator object.Document) []string {
	kinds := slices.DeleteFunc(slices.Clone(generatorKinds), func(kind string) bool { return generator[kind] == nil })
	if len(kinds) > 0 {
		return kinds
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(generator)), func(key string) bool { return key == "selector" })
	return append(keys, "")[:1]
}

// generateNested is generate for an entry of a matrix or a merge.
func (s *set) generateNested(entry any, at object.Path, depth int) ([]parameters, error) {
	generator := object.Field[object.Document](entry)
	kinds := kindsOf(generator)
	if len(kinds) > 1 {
		return nil, &mistake{at.Child(kinds[1]), "an entry of a matrix or a merge takes only one generator"}
	}
	return s.generate(generator, kinds[0], at, depth)
}

func (s *set) generate(generator object.Document, kind string, at object.Path, depth int) (
	all []parameters, err error,
) {
	spec, inner := object.Field[object.Document](generator, kind), at.Child(kind)
	switch {
	case (kind == "matrix" || kind == "merge") && depth > 1:
		return nil, &mistake{inner, "matrix and merge generators can be nested only once"}
	case kind == "list":
		all, err = s.fromList(spec, inner)
	case kind == "git":
		all, err = s.fromGit(spec, inner)
	case kind == "clusters":
		all, err = s.fromClusters(spec, inner)
	case kind == "matrix":
		all, err = s.fromMatrix(object.Field[[]any](spec, "generators"), inner.Child("generators"), depth+1)
	case kind == "merge":
		all, err = s.fromMerge(spec, inner, depth+1)
	default:
		return nil, fmt.Errorf("fleetvet does not run the generator %s%s", finding.Quote(kind), gitops.CheckOutput)
	}
	if err != nil || generator["selector"] == nil {
		return all, err
	}
	selector, ok := gitops.Decode[metav1.LabelSelector](s.Step, generator["selector"])
	if !ok {
		return nil, errStopped
	}
	return slices.DeleteFunc(all, func(p parameters) bool { return !selects(selector, flattened(p.values)) }), nil
}

// selects takes values that no label could have, as Argo CD does.
func selects(selector metav1.LabelSelector, pairs labels.Set) bool {
	for key, value := range selector.MatchLabels {
		if !pairs.Has(key) || pairs[key] != value {
			return false
		}
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		isIn := pairs.Has(e.Key) && (e.Values == nil || slices.Contains(e.Values, pairs[e.Key]))
		return isIn == (e.Operator == metav1.LabelSelectorOpNotIn || e.Operator == metav1.LabelSelectorOpDoesNotExist)
	})
}

func flattened(values object.Document) map[string]string {
	flat := map[string]string{}
	object.Walk(values, func(path object.Path, value any) {
		if len(path) > 0 && !object.IsCollection(value) {
			flat[strings.Join(path.Keys(), ".")] = fmt.Sprint(value)
		}
	})
	return flat
}

// shaped returns values in the form that the set's kind of template takes.
func (s *set) shaped(values object.Document) object.Document {
	shaped := object.Document{}
	if s.GoTemplate {
		maps.Copy(shaped, values)
		return shaped
	}
	for key, value := range flattened(values) {
		shaped[key] = value
	}
	return shaped
}

func (s *set) fromList(spec object.Document, at object.Path) (all []parameters, _ error) {
	for i, element := range object.Field[[]any](spec, "elements") {
		origin := s.Value(at.Child("elements").Item(i))
		for key, value := range object.Field[object.Document](element) {
			if _, isText := value.(string); !s.GoTemplate && !isText && key != "values" {
				return nil, &mistake{at.Child("elements").Item(i).Child(key), "without goTemplate, a parameter must be a string"}
			}
		}
		all = append(all, parameters{
			values: s.shaped(object.Field[object.Document](element)), origins: []manifest.Value{origin},
		})
	}
	more := manifest.NewOriginal("", []byte(object.Field[string](spec, "elementsYaml")))
	if more.IsBroken() {
		return nil, &mistake{at.Child("elementsYaml"), "filled in, this is not YAML"}
	}
	for _, doc := range more.Values() {
		for _, element := range object.Field[[]any](doc.Content) {
			all = append(all, parameters{values: s.shaped(object.Field[object.Document](element))})
		}
	}
	return all, nil
}

// withValues adds a generator's own values, which may use its parameters.
func (s *set) withValues(p parameters, spec object.Document, at object.Path) (parameters, error) {
	if spec["values"] == nil {
		return p, nil
	}
	filled, err := s.fill(spec["values"], p.values, at.Child("values"))
	maps.Copy(p.values, s.shaped(object.Document{"values": filled}))
	p.hasStringValues = true
	return p, err
}

func (s *set) fromClusters(spec object.Document, at object.Path) (all []parameters, _ error) {
	selector, ok := gitops.Decode[metav1.LabelSelector](s.Step, spec["selector"])
	clusters := clustersOf(s.Step)
	selectsAll := len(selector.MatchLabels)+len(selector.MatchExpressions) == 0
	switch {
	case !ok || clusters == nil && s.Wait():
		return nil, errStopped
	case clusters == nil && !selectsAll, slices.ContainsFunc(clusters, func(c cluster) bool { return c.isEncrypted }):
		return nil, errors.New("its generator needs Argo CD's cluster Secrets: add their names, servers and labels")
	case clusters == nil:
		s.Skip("its Applications for any clusters but Argo CD's own, since the input has no cluster Secret")
	}
	if selectsAll && !slices.ContainsFunc(clusters, func(c cluster) bool { return c.server == ownServer }) {
		clusters = append(clusters, cluster{secret: &object.Object{}, name: ownName, server: ownServer})
	}
	var listed []any
	for _, c := range clusters {
		metadata := object.Field[object.Document](c.secret.Content, "metadata")
		if !selects(selector, flattened(object.Field[object.Document](metadata, "labels"))) {
			continue
		}
		shown := object.Document{}
		for _, key := range []string{"labels", "annotations"} {
			if metadata[key] != nil {
				shown[key] = metadata[key]
			}
		}
		p, err := s.withValues(parameters{values: s.shaped(object.Document{
			"name": c.name, "nameNormalized": normalize(c.name), "server": c.server, "project": c.project, "metadata": shown,
		})}, spec, at)
		if err != nil {
			return nil, err
		}
		all, listed = append(all, p), append(listed, p.forTemplates())
	}
	if object.Field[bool](spec, "flatList") {
		return []parameters{{values: object.Document{"clusters": listed}}}, nil
	}
	return all, nil
}

func (s *set) fromMatrix(generators []any, at object.Path, depth int) (all []parameters, _ error) {
	if len(generators) != 2 {
		return nil, &mistake{at, "a matrix takes exactly two generators"}
	}
	firsts, err := s.generateNested(generators[0], at.Item(0), depth)
	for _, first := range firsts {
		// The second may use the parameters of the first.
		filled, err := s.fillGenerator(generators[1], first.forTemplates(), at.Item(1))
		if err != nil {
			return nil, err
		}
		seconds, err := s.generateNested(filled, at.Item(1), depth)
		if err != nil {
			return nil, err
		}
		for _, p := range seconds {
			for _, key := range slices.Sorted(maps.Keys(p.values)) {
				if other, isSet := first.values[key]; !s.GoTemplate && isSet && other != p.values[key] {
					return nil, &mistake{at, "without goTemplate, its generators may not give two values for " + finding.Quote(key)}
				}
			}
			if all = append(all, p.with(first)); len(all) > mostApplications {
				return nil, errTooMany
			}
		}
	}
	return all, err
}

// with returns the parameters with others laid over them.
func (p parameters) with(over parameters) parameters {
	hasOnlyStrings := func(p parameters) bool { return p.hasStringValues || p.values["values"] == nil }
	return parameters{
		values: loader.MergeMaps(p.values, over.values), origins: slices.Concat(p.origins, over.origins),
		hasStringValues: hasOnlyStrings(p) && hasOnlyStrings(over),
	}
}

func (s *set) fromMerge(spec object.Document, at object.Path, depth int) (all []parameters, _ error) {
	generators, indexes := object.Field[[]any](spec, "generators"), map[string]int{}
	if len(generators) < 2 || len(object.Field[[]any](spec, "mergeKeys")) == 0 {
		return nil, &mistake{at, "a merge takes mergeKeys, and two generators or more"}
	}
	for i, generator := range generators {
		each, err := s.generateNested(generator, at.Child("generators").Item(i), depth)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, p := range each {
			key := ""
			for _, name := range object.Field[[]any](spec, "mergeKeys") {
				key += fmt.Sprintf("%q", p.values[object.Field[string](name)])
			}
			if seen[key] {
				return nil, &mistake{at.Child("mergeKeys"), "a generator gives the same values for these keys twice"}
			}
			if seen[key] = true; i == 0 {
				indexes[key], all = len(all), append(all, p)
			} else if base, isThere := indexes[key]; isThere {
				all[base] = all[base].with(p)
			}
		}
	}
	return all, nil
}
