package worker

import (
	"bytes"
	"maps"
	"regexp"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// mostSlips bounds the renderings that are spent on trying them.
const mostSlips = 8

var (
	switchName = regexp.MustCompile(`^(enable|create|install)$|[eE]nabled$`)
	meansOn    = regexp.MustCompile(`(?i)^(true|yes|on|1|-|)$|\{\{|\$\{`)
)

// slips lists the user's first.
func (r *rendering) slips() (all []Slip) {
	root := r.analyze()
	search := func(values map[string]any, prefix object.Path, isGiven bool) {
		object.Walk(values, func(below object.Path, value any) {
			key := below.Last().Key
			if key == "" || len(all) >= mostSlips {
				return
			}
			path, known := prefix.Join(below), root.keysAt(prefix.Join(below.Parent()))
			if text, isText := value.(string); isText && known[key] && !meansOn.MatchString(text) {
				own, _ := path.Get(r.root.Values)
				if _, isBool := own.(bool); isBool || switchName.MatchString(key) {
					all = append(all, Slip{Path: path})
				}
			}
			if known[key] {
				return
			}
			for _, meant := range slices.Sorted(maps.Keys(known)) {
				if _, isSet := below.Parent().Child(meant).Get(values); !isSet && len(meant) > 2 &&
					finding.IsTypo(key, meant) && (isGiven || r.mentions(key) <= r.mentions(meant)) {
					all = append(all, Slip{path, meant})
				}
			}
		})
	}
	search(r.given, nil, true)
	var searchDefaults func(c *chart.Chart, prefix object.Path)
	searchDefaults = func(c *chart.Chart, prefix object.Path) {
		search(c.Values, prefix, false)
		for _, sub := range c.Dependencies() {
			searchDefaults(sub, prefix.Child(namesOf(sub, c)[0]))
		}
	}
	searchDefaults(r.root, nil)
	return all
}

// keysAt returns those that are read by name below a path.
func (r *read) keysAt(path object.Path) map[string]bool {
	keys := map[string]bool{}
	switch {
	case r == nil:
	case len(path) == 0:
		for key := range r.children {
			keys[key] = true
		}
	default:
		maps.Copy(keys, r.children[path[0].Key].keysAt(path[1:]))
		maps.Copy(keys, r.children[anyKey].keysAt(path[1:]))
	}
	return keys
}

// mentions counts a word in the chart's files. Of two spellings, the rarer is the typo.
func (r *rendering) mentions(word string) (count int) {
	whole := regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`)
	for _, file := range r.root.Raw {
		if bytes.Contains(file.Data, []byte(word)) {
			count += len(whole.FindAllIndex(file.Data, -1))
		}
	}
	return count
}
