package scope

import (
	"context"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
)

// A Target is what a cluster serves on one release.
type Target struct {
	// Cluster is empty for a bare release.
	Cluster string
	Schemas *schemas.Set
	// Today is what the cluster serves now, when Schemas is the release that it may move to; else nil.
	Today *schemas.Set
	// Rules, if set, holds what admission goes by there, as a snapshot recorded it.
	Rules Lister
}

// Ref returns the target as findings name it.
func (t Target) Ref() finding.TargetRef {
	return finding.TargetRef{Cluster: t.Cluster, Version: t.Schemas.Release.String()}
}

// WithKinds returns the targets with further kinds, which come before their own.
func WithKinds(targets []Target, kinds ...schemas.Provider) []Target {
	targets = slices.Clone(targets)
	for i := range targets {
		targets[i].Schemas = targets[i].Schemas.With(kinds...)
		if targets[i].Today != nil {
			targets[i].Today = targets[i].Today.With(kinds...)
		}
	}
	return targets
}

// Releases are the user's choice of what to check against.
type Releases struct {
	Store *schemas.Store
	// Chosen replace each cluster's own release, if there are any.
	Chosen []schemas.Release
	// Source is the release that files run on today, and ControlPlane that of Karmada's API server. Either may be zero.
	Source, ControlPlane schemas.Release
	// Karmada is the minor version of Karmada itself, or zero.
	Karmada int
}

// Targets returns the targets of a cluster, whose own schemas may be nil: each release
// that the user chose, or else the cluster itself, or else the default release.
func (r Releases) Targets(ctx context.Context, cluster string, own *schemas.Set) (targets []Target, err error) {
	var today *schemas.Set
	if own != nil {
		today = r.Store.Extend(ctx, own)
	} else if r.Source != 0 {
		if today, err = r.Store.Release(ctx, r.Source); err != nil {
			return nil, err
		}
	}
	var rules Lister
	if admission := r.Store.Admission(); admission != nil && own == nil {
		rules = newRecorded(admission)
	}
	releases := r.Chosen
	if len(releases) == 0 && own != nil {
		releases = []schemas.Release{own.Release}
	} else if len(releases) == 0 {
		releases = []schemas.Release{r.Store.DefaultRelease()}
	}
	for _, release := range releases {
		if today != nil && today.Release == release {
			targets = append(targets, Target{Cluster: cluster, Schemas: today, Rules: rules})
			continue
		}
		set, err := r.Store.Release(ctx, release)
		if err != nil {
			return nil, err
		}
		if own != nil {
			set = today.MovedTo(set)
		}
		targets = append(targets, Target{Cluster: cluster, Schemas: set, Today: today, Rules: rules})
	}
	return targets, nil
}
