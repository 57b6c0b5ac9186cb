package apiserver

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// mostTrials bounds the updates that are run to find which changes are behind one error.
const mostTrials = 32

// saysOnlyImmutable matches the server's texts that add nothing to "cannot change".
var saysOnlyImmutable = regexp.MustCompile(
	`(?s)^(field is immutable|updates to .* forbidden\.?|cannot change roleRef|` +
		`may not (be )?change.*|pod updates may not .*|spec\S* is immutable after .*|.*\n.*)$`)

// wordChanges turns the errors that only an update has into findings at the fields that changed.
// It adds those that only an older release gives.
func (u update) wordChanges(faults []fault) (findings []finding.Finding, err error) {
	apiVersion := object.RefOf(u.doc).APIVersion
	if u.doc, err = u.Convert(u.doc, apiVersion); err != nil {
		return nil, err
	}
	if u.old, err = u.Convert(u.old, apiVersion); err != nil {
		return nil, err
	}
	changes := object.Changes(u.old, u.doc)
	add := func(found finding.Finding) {
		if !slices.ContainsFunc(findings, func(other finding.Finding) bool { return slices.Equal(other.Path, found.Path) }) {
			findings = append(findings, found)
		}
	}
	for _, f := range faults {
		if !f.isNotice() {
			add(u.wordFault(f, changes))
		}
	}
	for _, row := range u.skew.frozen {
		for _, change := range changes {
			if len(findings) == 0 && row.steps.covers(change.Path) && (row.change.when == nil || row.change.when(u, change)) {
				add(u.wordChange(change, change.Path, fmt.Sprintf(" before Kubernetes 1.%d", row.since)))
			}
		}
	}
	return findings, nil
}

func (u update) wordFault(f fault, changes []object.FieldChange) finding.Finding {
	if version, isText := f.bad.(string); isText && strings.HasPrefix(f.Field, "status.storedVersions[") {
		return finding.ImmutableField.At(object.NewPath("spec", "versions"),
			"the version %s cannot be removed while resources may be stored in it", finding.Quote(version)).
			WithHint("keep it with served: false, until they are migrated and it is out of status.storedVersions")
	}
	at, reason := Resolve(u.doc, f.Field), ""
	if !saysOnlyImmutable.MatchString(f.Detail) && f.Detail != "" {
		reason = ": " + inPlainWords(f.Detail)
	}
	culprits := u.culprits(f, at, changes)
	if len(culprits) == 0 {
		return finding.ImmutableField.At(f.path, "%s is refused in an update%s", f.path.Name(), reason)
	}
	if others := len(culprits) - 1; others > 0 {
		reason = ", nor can " + finding.Count(others, "other field") + " change" + reason
	}
	found := u.wordChange(culprits[0], at, reason)
	found.Detail = f.Detail
	return found
}

// culprits returns the changes behind an error. The server may name only a map far above them, or a field of its
// internal type, so each change is tried alone.
func (u update) culprits(f fault, at object.Path, changes []object.FieldChange) []object.FieldChange {
	near := slices.DeleteFunc(slices.Clone(changes), func(c object.FieldChange) bool {
		return !c.Path.Within(at) && !at.Within(c.Path)
	})
	if len(near) == 1 {
		return near
	}
	candidates := near
	if len(near) == 0 {
		candidates = changes
	}
	var culprits []object.FieldChange
	for _, change := range candidates[:min(len(candidates), mostTrials)] {
		trial := u
		if trial.doc = change.Path.Set(u.old, change.New); change.New == nil {
			trial.doc = change.Path.Delete(u.old)
		}
		errs, _ := trial.run() // a change that cannot be tried is not blamed
		for _, err := range errs {
			if err.Field == f.Field && err.Type == f.Type {
				culprits = append(culprits, change)
				break
			}
		}
	}
	if culprits == nil {
		return near
	}
	return culprits
}

// wordChange names a change from the last key of at, which is the field that the server has named.
func (u update) wordChange(c object.FieldChange, at object.Path, reason string) finding.Finding {
	name, path, what := c.Path.Name(), c.Path, "change"
	if len(at) > 0 && len(c.Path) > len(at) && c.Path.Within(at) && !at.Last().IsIndex {
		name = c.Path[len(at)-1:].String()
	}
	before, after := object.Field[[]any](c.Old), object.Field[[]any](c.New)
	switch {
	case finding.IsSecret(u.doc, c.Path) || finding.IsSecret(u.old, c.Path):
		// A key, too, may be a piece of a value, and a CRD's message may quote one.
		name, reason = c.Path[:1].Name(), onlyIf(!u.isCustom(), reason)
		if c.New == nil {
			path = path[:1]
		}
	case isAllocated(c.Old):
		what += " from the address that the server picked to " + showValue(c.New)
	case c.Old == nil && object.IsCollection(c.New):
		what = "be added"
	case c.New == nil && object.IsCollection(c.Old):
		what = "be removed"
	case before != nil && after != nil && object.IsCollection(slices.Concat(before, after)[0]):
		what += fmt.Sprintf(" from %s to %d", finding.Count(len(before), "item"), len(after))
	default:
		what += " from " + showValue(c.Old) + " to " + showValue(c.New)
	}
	if len(after) > len(before) && before != nil {
		added := 0
		for added < len(before) && reflect.DeepEqual(before[added], after[added]) {
			added++
		}
		path = path.Item(added)
	}
	return finding.ImmutableField.At(path, "%s cannot %s%s", name, what, reason).
		WithHint("undo the change, %s", u.wayOut())
}

func showValue(value any) string {
	const mostItems = 4
	list, isList := value.([]any)
	switch {
	case value == nil:
		return "unset"
	case !object.IsCollection(value):
		return finding.Quote(value)
	case !isList:
		return "a map"
	case len(list) > mostItems || slices.ContainsFunc(list, object.IsCollection):
		return finding.Count(len(list), "item")
	}
	var items []string
	for _, item := range list {
		items = append(items, finding.Quote(item))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// deletionCosts say what is lost with an object of a built-in kind.
var deletionCosts = map[string]string{
	"CustomResourceDefinition": "deletes all its custom resources",
	"DaemonSet":                "stops its pods",
	"Deployment":               "stops its pods",
	"Job":                      "stops its pods, and runs it anew",
	"PersistentVolume":         "can destroy its data",
	"PersistentVolumeClaim":    "can destroy the data on its volume",
	"Pod":                      "stops it",
	"ReplicaSet":               "stops its pods",
	"Service":                  "gives up its addresses and its load balancer",
	"StatefulSet":              "stops its pods unless you give --cascade=orphan, and leaves its claims as they are",
}

func (u update) wayOut() string {
	cost := cmp.Or(onlyIf(u.isCustom(), "may delete what its controller has made"), deletionCosts[u.kind.Kind])
	rename := onlyIf(u.kind.Kind != "CustomResourceDefinition", "rename the "+u.kind.Kind+", ")
	return rename + "or delete it first" + onlyIf(cost != "", ", which "+cost)
}
