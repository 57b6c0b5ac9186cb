package finding

import (
	"regexp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Fault is what stays of a finding when lines, list items and the steps of policies move, or the release changes.
// Findings with the same one are the same finding as before.
type Fault struct {
	rule         *Rule
	severity     Severity
	path, detail string
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// Fault returns what identifies the finding among those of its object.
func (f Finding) Fault() Fault {
	fault := Fault{rule: f.Rule, severity: f.Severity, path: f.Path.Pattern()}
	isAboutLines := f.Rule == DuplicateObject || f.Rule == RepeatedKey
	if !isAboutLines && (!f.IsAboutKey() || f.IsKey) {
		fault.detail = listIndex.ReplaceAllString(f.Message, "")
	}
	return fault
}

// IsLike reports whether two findings have the same Fault.
func (f Finding) IsLike(other Finding) bool {
	return f.Rule == other.Rule && f.Fault() == other.Fault()
}

// IsError reports whether the finding's severity is Error.
func (f Finding) IsError() bool { return f.Severity == Error }

// IsAboutKey reports whether the finding holds whatever the value at its path is.
func (f Finding) IsAboutKey() bool {
	switch f.Rule {
	case UnknownField, RemovedField, DeprecatedField, DroppedField, RemovedAPI, DeprecatedAPI, DisabledAPI:
		return true
	}
	return f.IsKey
}

// A Comparison tells the findings of one object from those that it had before.
type Comparison struct {
	// NewOn holds, for each finding, the targets on which it is new. The zero target stands for a finding with none.
	NewOn [][]TargetRef
	// Cleared holds the targets on which some error is gone.
	Cleared map[TargetRef]bool
}

// Since compares findings with earlier ones, each of which accounts for one.
func Since(before, after []Finding) Comparison {
	type occurrence struct {
		Fault
		TargetRef
	}
	known, paths := map[occurrence]int{}, map[string]bool{}
	for _, found := range before {
		paths[found.place()] = true
		for _, target := range found.targetsOrZero() {
			known[occurrence{found.Fault(), target}]++
		}
	}
	c := Comparison{make([][]TargetRef, len(after)), map[TargetRef]bool{}}
	// Of two findings alike, the old one is that which has not moved.
	for _, isUnmoved := range []bool{true, false} {
		for i, found := range after {
			if isUnmoved != paths[found.place()] {
				continue
			}
			fault := found.Fault()
			for _, target := range found.targetsOrZero() {
				if known[occurrence{fault, target}]--; known[occurrence{fault, target}] < 0 {
					c.NewOn[i] = append(c.NewOn[i], target)
				}
			}
		}
	}
	for old, left := range known {
		c.Cleared[old.TargetRef] = c.Cleared[old.TargetRef] || left > 0 && old.severity == Error
	}
	return c
}

func (f Finding) place() string {
	return ptr.Deref(f.Location, object.Location{}).File + " " + f.Path.String()
}

func (f Finding) targetsOrZero() []TargetRef {
	if len(f.Targets) == 0 {
		return []TargetRef{{}}
	}
	return f.Targets
}

// On returns the finding for only those of its targets that are among the given ones.
func (f Finding) On(targets []TargetRef) Finding {
	f.Targets = slices.DeleteFunc(slices.Clone(f.Targets), func(t TargetRef) bool { return !slices.Contains(targets, t) })
	return f
}

// HasError reports whether any of the findings is an error.
func HasError(findings []Finding) bool { return slices.ContainsFunc(findings, Finding.IsError) }
