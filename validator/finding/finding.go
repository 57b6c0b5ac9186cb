// Package finding holds the rules, what they find, and the result of a run.
package finding

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Severity says how much a finding matters.
type Severity string

// The severities, as reports spell them.
const (
	Error   Severity = "error"   // the API server or Karmada would refuse it
	Warning Severity = "warning" // it is applied, but something is lost, idle or deprecated
	Info    Severity = "info"    // nothing is wrong
)

// A Finding is one thing to tell the user about one place.
type Finding struct {
	Rule     *Rule    `json:"rule"`
	Severity Severity `json:"severity"`
	// Message says what is there and what is wanted. It never holds a Secret's value.
	Message string `json:"message"`
	// Hint says what to do next.
	Hint   string     `json:"hint,omitempty"`
	Object object.Ref `json:"object,omitzero"`
	// Path is the field at fault in Object; empty for the object as a whole.
	Path object.Path `json:"path,omitempty"`
	// Location is the line to edit: in the policy when an override is to blame. Nil for live objects.
	Location *object.Location `json:"location,omitempty"`
	// Related is the other place that has a part in it: a chart's template, or the value that goes into one.
	Related  *Related    `json:"related,omitempty"`
	Targets  []TargetRef `json:"targets,omitempty"`
	Override *Override   `json:"override,omitempty"`
	// Origin is set when a scan found this in a record of what was applied, not in the stored object.
	Origin *Provenance `json:"origin,omitempty"`
	// Onset is set when the release that the object runs on today is known and differs from the target.
	Onset Onset `json:"onset,omitempty"`
	// BreaksIn is the first release in which it does not work, if a scan has found that to come with the upgrade.
	BreaksIn string `json:"breaksIn,omitempty"`
	// Schema says where the schema of a custom resource came from.
	Schema string `json:"schema,omitempty"`
	// Unit is the Kustomize overlay that built the object whose line this is, if any.
	Unit string `json:"-"`
	// IsInChart says that Location is in a chart, or in the values for one.
	IsInChart bool `json:"-"`
	// HasIgnoreComment says that a comment at Location asks not to see it.
	HasIgnoreComment bool `json:"-"`
	// Detail is the server's own text, if the finding is one of its field errors. It is never shown: it may quote a
	// Secret.
	Detail string `json:"-"`
	// MergeFault is what Message says is wrong, if only the object's merge with the old one has the fault.
	MergeFault string `json:"-"`
	// IsKey says that the fault is in the last key of Path, whatever its value is.
	IsKey bool `json:"-"`
	// Choices are the values that the field takes, if the fault is that it has none of them.
	Choices []string `json:"-"`
	// Reads holds the other fields that a failed CEL rule may have read.
	Reads []object.Path `json:"-"`
	// SourcePath leads to the entry at Location from the root of the document that is written there.
	// It differs from Path in a List, a policy, a patch or a kustomization.
	SourcePath object.Path `json:"-"`
	// Fix is the edit at SourcePath, when the mistake has only one possible meaning.
	Fix *SuggestedFix `json:"-"`

	// wanted and actual are the two halves of a message that ButIs has made.
	wanted, actual string
}

// A Related place says what it does, as in "sets image.tag". Its location may be nil.
type Related struct {
	Location *object.Location `json:"location,omitempty"`
	Message  string           `json:"message"`
}

// A TargetRef is a cluster that a finding holds for. Cluster is empty for a bare release.
type TargetRef struct {
	Cluster string `json:"cluster,omitempty"`
	Version string `json:"version"`
}

// Compare orders targets by name, then by release.
func (t TargetRef) Compare(other TargetRef) int {
	return cmp.Or(cmp.Compare(t.Cluster, other.Cluster),
		cmp.Compare(len(t.Version), len(other.Version)), cmp.Compare(t.Version, other.Version))
}

// An Override is the step of a Karmada policy that is to blame for a finding.
type Override struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Path leads to the step within the policy.
	Path object.Path `json:"path"`
}

// Policy names the policy that has the step, with no apiVersion.
func (o Override) Policy() object.Ref {
	return object.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// A Provenance is a cluster's record of what was applied to it.
type Provenance struct {
	Type OriginType `json:"type"`
	// Name is the field manager, or the Helm release as namespace/name.
	Name string `json:"name,omitempty"`
	// Record is the Secret or ConfigMap that holds the revision of a Helm release, as kind/name.
	Record string `json:"record,omitempty"`
}

// OriginType tells the records of what was applied apart.
type OriginType string

// The records that a scan reads.
const (
	LastApplied  OriginType = "last-applied"
	FieldManager OriginType = "field-manager"
	HelmRelease  OriginType = "helm-release"
)

// Onset tells what is broken already from what an upgrade breaks.
type Onset string

// The onsets.
const (
	Already   Onset = "already"
	OnUpgrade Onset = "upgrade"
)

// A SuggestedFix is a small edit to the map entry or list item at a finding's SourcePath.
type SuggestedFix struct {
	Action FixAction
	// Text is the new key for RenameKey and the new value for ReplaceValue and RecaseValue.
	Text string
}

// FixAction says what a SuggestedFix does.
type FixAction int

// The edits that a SuggestedFix can ask for.
const (
	QuoteValue FixAction = iota + 1 // keep the scalar's text, and make it a string
	UnquoteValue
	RenameKey
	ReplaceValue
	RecaseValue // replace a value that differs only in case
)

// Compare gives findings their fixed order in a report. It returns 0 for
// findings that differ only in their targets.
func Compare(a, b Finding) int {
	if order := cmp.Or(compareLocations(a.Location, b.Location), a.Object.Compare(b.Object)); order != 0 {
		return order
	}
	return cmp.Or(a.Path.Compare(b.Path), cmp.Compare(a.Rule.ID, b.Rule.ID), cmp.Compare(a.Severity, b.Severity),
		cmp.Compare(a.Message, b.Message), cmp.Compare(a.Hint, b.Hint), slices.Compare(a.cause(), b.cause()))
}

func compareLocations(a, b *object.Location) int {
	return ptr.Deref(a, object.Location{}).Compare(ptr.Deref(b, object.Location{}))
}

func (f Finding) cause() []string {
	override, origin := ptr.Deref(f.Override, Override{}), ptr.Deref(f.Origin, Provenance{})
	return []string{
		override.Kind, override.Namespace, override.Name, override.Path.String(), string(origin.Type), origin.Name,
		string(f.Onset), f.BreaksIn,
	}
}

// Count gives "1 item" or "3 items".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
