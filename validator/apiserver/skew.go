package apiserver

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// A change is one row of the history.
type change interface{ place() place }

// A gate is a field that was in the schema, and was dropped, before its feature gate came on.
type gate struct {
	name string
	at   place
}

// A newValue was refused before.
type newValue struct {
	at    place
	value string
}

// A tightening is a refusal, at or below a place, of what was let in before.
type tightening struct {
	at             place
	except, detail string
	// cannotWork says that the older server only fails later, which deserves a warning.
	cannotWork bool
}

func (g gate) place() place       { return g.at }
func (n newValue) place() place   { return n.at }
func (t tightening) place() place { return t.at }

// A place is "KINDS PATH". KINDS is a list with commas, or "pod" for the pod spec of any
// kind that has one. In PATH, "[]" stands for every item and "*" for every key.
type place string

var podSpecOf = map[string]string{
	"Pod": "spec", "PodTemplate": "template.spec", "CronJob": "spec.jobTemplate.spec.template.spec",
	"DaemonSet": "spec.template.spec", "Deployment": "spec.template.spec", "Job": "spec.template.spec",
	"ReplicaSet": "spec.template.spec", "ReplicationController": "spec.template.spec", "StatefulSet": "spec.template.spec",
}

// A row is a change as it applies to one kind.
type row struct {
	change
	since   int
	pattern []string
}

var rowsByKind = sync.OnceValue(func() map[string][]row {
	rows := map[string][]row{}
	for _, since := range slices.Sorted(maps.Keys(history)) {
		for _, c := range history[since] {
			add := func(kind, path string) {
				rows[kind] = append(rows[kind], row{c, since, strings.Split(strings.ReplaceAll(path, "[]", ".[]"), ".")})
			}
			kinds, path, _ := strings.Cut(string(c.place()), " ")
			for kind := range strings.SplitSeq(kinds, ",") {
				if kind != "pod" {
					add(kind, path)
					continue
				}
				for kind, spec := range podSpecOf {
					add(kind, spec+"."+path)
				}
			}
		}
	}
	return rows
})

// rowsAfter returns the changes to a built-in kind that a release does not have yet.
func (r *Rules) rowsAfter(release int) []row {
	if strategies()[r.kind.Group][r.kind.Kind] == nil {
		return nil
	}
	rows := rowsByKind()[r.kind.Kind]
	first, _ := slices.BinarySearchFunc(rows, release+1, func(r row, release int) int { return r.since - release })
	return rows[first:]
}

// matches calls visit for each value that is set at a pattern.
func matches(node any, path finding.Path, pattern []string, visit func(finding.Path, any)) {
	if len(pattern) == 0 {
		if node != nil {
			visit(slices.Clone(path), node)
		}
		return
	}
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			matches(item, append(path, finding.Step{Index: i, IsIndex: true}), pattern[1:], visit)
		}
	case map[string]any:
		if pattern[0] != "*" {
			matches(node[pattern[0]], append(path, finding.Step{Key: pattern[0]}), pattern[1:], visit)
			return
		}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			matches(node[key], append(path, finding.Step{Key: key}), pattern[1:], visit)
		}
	}
}

// Gated returns a finding for each field of doc that a release drops because its feature gate is off.
func (r *Rules) Gated(doc finding.Document, release int) (findings []finding.Finding) {
	var scratch [16]finding.Step
	for _, row := range r.rowsAfter(release) {
		if g, isGate := row.change.(gate); isGate {
			matches(doc, scratch[:0], row.pattern, func(path finding.Path, _ any) {
				findings = append(findings, finding.DroppedField.At(path,
					"%s is dropped, because the feature gate %s is off by default before 1.%d", path.Name(), g.name, row.since))
			})
		}
	}
	return findings
}

// refusalsOn winds the imported rules' refusals back to a release.
func (o *Outcome) refusalsOn(release int) (refused field.ErrorList, others []finding.Finding) {
	rows := o.rules.rowsAfter(release)
	var broken field.ErrorList
	for _, refusal := range o.refusals {
		path, _ := resolve(o.doc, refusal.Field)
		i := slices.IndexFunc(rows, func(r row) bool { return r.excuses(path, refusal) })
		if i < 0 {
			refused = append(refused, refusal)
		} else if t, _ := rows[i].change.(tightening); t.cannotWork {
			broken = append(broken, refusal)
		}
	}
	for _, found := range wordRefusals(o.doc, broken) {
		others = append(others, finding.ToleratedFault.At(found.Path, "%s", found.Message).
			WithHint("mend it all the same: this release stores the object, but it cannot work"))
	}
	var scratch [16]finding.Step
	for _, row := range rows {
		if n, isNew := row.change.(newValue); isNew {
			matches(o.doc, scratch[:0], row.pattern, func(path finding.Path, value any) {
				if value == n.value {
					others = append(others, finding.UnsupportedValue.At(path, "%s is %q, which needs Kubernetes 1.%d or later", path.Name(), n.value, row.since))
				}
			})
		}
	}
	return refused, others
}

func (r row) excuses(path finding.Path, refusal *field.Error) bool {
	t, isTightening := r.change.(tightening)
	if !isTightening || len(path) < len(r.pattern) || path.String() == t.except || !strings.Contains(refusal.Detail, t.detail) {
		return false
	}
	for i, wanted := range r.pattern {
		if wanted != "*" && wanted != path[i].Key && (wanted != "[]" || !path[i].IsIndex) {
			return false
		}
	}
	return true
}
