package finding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Rule is one kind of finding. `fleetvet rules`, SARIF and the rule reference all come from it.
type Rule struct {
	// ID is stable: users name it in their ignores.
	ID string
	// Severity is the usual one. Explanation says when a finding has another.
	Severity Severity
	// Summary is one line, in lower case and without a full stop.
	Summary     string
	Explanation string
	// NeedsKarmada says that only a running fleet can bring it about, so that it has no example.
	NeedsKarmada bool
	// Example is a manifest file on which `fleetvet check`, given ExampleFlags, reports the rule.
	Example      string
	ExampleFlags []string
	// ExampleBase, if set, is a file that the command is given as --base.
	ExampleBase string
	// ExampleFile is the name that Example must have, if any.
	ExampleFile string
	// ExampleKustomization, if set, is a kustomization beside Example. The command is then given their folder.
	ExampleKustomization string
	// ExampleTemplate, if set, is the one template of a chart whose values are Example.
	ExampleTemplate string
	// IsScanOnly says that only `fleetvet scan` reports the rule. Example is then a part of what a 1.21 cluster holds.
	IsScanOnly bool
}

var rules []*Rule

func register(rule Rule) *Rule {
	rules = append(rules, &rule)
	return &rule
}

// Rules returns every rule, ordered by ID.
func Rules() []*Rule {
	return slices.SortedFunc(slices.Values(rules), func(a, b *Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// RuleByID returns the rule with that ID, or nil.
func RuleByID(id string) *Rule {
	if i := slices.IndexFunc(rules, func(rule *Rule) bool { return rule.ID == id }); i >= 0 {
		return rules[i]
	}
	return nil
}

// ExampleName returns the name under which to save Example.
func (r *Rule) ExampleName() string { return cmp.Or(r.ExampleFile, "example.yaml") }

// ExampleBaseName is the name under which to save ExampleBase.
const ExampleBaseName = "base.yaml"

// MarshalText writes the rule as its ID.
func (r *Rule) MarshalText() ([]byte, error) { return []byte(r.ID), nil }

// At starts a finding of this rule about the field at path.
func (r *Rule) At(path object.Path, format string, args ...any) Finding {
	return Finding{Rule: r, Severity: r.Severity, Path: path, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns the finding with its hint set.
func (f Finding) WithHint(format string, args ...any) Finding {
	f.Hint = fmt.Sprintf(format, args...)
	return f
}

// ButIs returns the finding with what is there, if that can be shown, after what its message says is wanted.
func (f Finding) ButIs(actual string) Finding {
	if actual != "" {
		f.wanted, f.actual, f.Message = f.Message, actual, f.Message+", but is "+actual
	}
	return f
}

// SetBy returns the finding as one about a value that something else than the object's own text has set.
func (f Finding) SetBy(setter string) Finding {
	if f.actual != "" {
		f.Message = f.wanted + ", but " + setter + " sets " + f.actual
	}
	return f
}
