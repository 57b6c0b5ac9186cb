// Package validator runs objects past targets, and traces each finding to the line or override behind it.
package validator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A Target is a cluster as far as validation cares.
type Target struct {
	// Cluster is empty for a bare release.
	Cluster string
	Schemas *schemas.Set
	// Today is what the cluster serves now, when Schemas is the release that it may move to; else nil.
	Today *schemas.Set

	live *Live
}

// Name returns the target as findings name it.
func (t Target) Name() finding.TargetRef {
	return finding.TargetRef{Cluster: t.Cluster, Version: t.Schemas.Release.String()}
}

// Options are the user's choices that every command shares.
type Options struct {
	Store *schemas.Store
	// Releases replace each cluster's own release, if there are any.
	Releases []schemas.Release
	// SourceRelease is the release that files run on today; zero if the user did not say.
	SourceRelease schemas.Release
	// ControlPlane is the release of Karmada's API server, for files; zero for the default.
	ControlPlane         schemas.Release
	IgnoreMissingSchemas bool
}

// A Validator reports what targets say of objects. It is safe for concurrent use.
type Validator struct {
	options Options
	judge   *Judge
	to      *finding.Collector
}

// New returns a validator that reports to the collector.
func New(options Options, to *finding.Collector) *Validator {
	return &Validator{options: options, judge: &Judge{IgnoreMissingSchemas: options.IgnoreMissingSchemas}, to: to}
}

// Targets returns what to check against for one cluster, or with a nil live for none: each release
// that the user chose, or else the cluster itself, or else the default release.
func (v *Validator) Targets(ctx context.Context, cluster string, live *schemas.Set) (targets []Target, err error) {
	store, releases := v.options.Store, v.options.Releases
	var today *schemas.Set
	if live != nil {
		today = store.Extend(ctx, live)
	} else if v.options.SourceRelease != 0 {
		if today, err = store.Release(ctx, v.options.SourceRelease); err != nil {
			return nil, err
		}
	}
	if len(releases) == 0 && live != nil {
		releases = []schemas.Release{live.Release}
	} else if len(releases) == 0 {
		releases = []schemas.Release{store.DefaultRelease()}
	}
	for _, release := range releases {
		if today != nil && today.Release == release {
			targets = append(targets, Target{Cluster: cluster, Schemas: today})
			continue
		}
		set, err := store.Release(ctx, release)
		if err != nil {
			return nil, err
		}
		if live != nil {
			set = today.MovedTo(set)
		}
		targets = append(targets, Target{Cluster: cluster, Schemas: set, Today: today})
	}
	return targets, nil
}

// Findings returns what the targets say of an object, with their names, and reports what they could not check.
// Findings that several targets share come once for each; the collector joins them.
func (v *Validator) Findings(obj *object.Object, mode Mode, targets []Target) (findings []finding.Finding) {
	var gaps finding.Gaps
	for i, verdict := range v.judge.Verdicts(obj.Content, mode, setsOf(targets)...) {
		verdict = v.reconsider(obj, mode, targets[i].Schemas, verdict)
		gaps, findings = gaps.Join(verdict.Gaps), append(findings, v.onTarget(obj.Content, mode, targets[i], verdict.Findings)...)
	}
	if mode == Applied {
		v.reportGaps(gaps) // a record is no object of its own
	} else if gaps.Skipped != nil || gaps.Incomplete != nil {
		v.to.AddGaps(gaps, obj.File())
	}
	return findings
}

func setsOf(targets []Target) []*schemas.Set {
	sets := make([]*schemas.Set, len(targets))
	for i, target := range targets {
		sets[i] = target.Schemas
	}
	return sets
}

// onTarget returns a document's findings with the name of their target, and their onset there.
func (v *Validator) onTarget(doc object.Document, mode Mode, target Target, findings []finding.Finding) (named []finding.Finding) {
	var today []finding.Finding
	if target.Today != nil && len(findings) > 0 {
		today = v.judge.Verdicts(doc, mode, target.Today)[0].Findings
	}
	for _, found := range findings {
		found.Targets = []finding.TargetRef{target.Name()}
		if target.Today != nil {
			found.Onset = onsetOf(found, today)
		}
		named = append(named, found)
	}
	return named
}

func onsetOf(found finding.Finding, today []finding.Finding) finding.Onset {
	if slices.ContainsFunc(today, func(other finding.Finding) bool {
		return other.Severity == found.Severity && slices.Equal(other.Path, found.Path)
	}) {
		return finding.Already
	}
	return finding.OnUpgrade
}

// reportGaps is for the gaps of something other than an object of the input, which are not counted.
func (v *Validator) reportGaps(gaps finding.Gaps) {
	for _, gap := range gaps.Incomplete {
		v.to.Incomplete(gap.Source, gap.Reason)
	}
	for _, gap := range gaps.Skipped {
		v.to.Skip(gap.Source, gap.Reason)
	}
}

// report adds a finding about an object's own field, at that field's line.
func (v *Validator) report(obj *object.Object, found finding.Finding) {
	v.to.Report(obj, explainLiteral(obj, found.Path, found, obj.Content))
}

// explainLiteral tells, where it is the cause, that the text at path is a template, or that YAML read it as something else.
// subject is the document that the finding is about, which for an override is not its policy.
func explainLiteral(obj *object.Object, path object.Path, found finding.Finding, subject object.Document) finding.Finding {
	value, _ := path.Get(obj.Content)
	if obj.Source == nil || found.Severity != finding.Error || finding.IsSecret(subject, found.Path) {
		return found
	}
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "{{") && strings.Contains(value, "}}") && found.Rule != finding.UnknownField {
			found.Hint = "a {{ }} template was left unrendered here: render the file first"
		}
		return found
	case bool, int64, float64:
	default:
		return found
	}
	text, unquoted := obj.Source.Literal(path)
	if !unquoted {
		return found
	}
	if found.Fix != nil && found.Fix.Action == finding.QuoteValue {
		found.Hint += ": " + finding.Quote(text)
	}
	if text != finding.Quote(value) {
		found.Hint = strings.TrimSuffix(fmt.Sprintf("YAML reads the unquoted %s as %s; %s", text, finding.Describe(subject, found.Path, value), found.Hint), "; ")
	}
	return found
}
