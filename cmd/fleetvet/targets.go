package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// targetFlags say what to check against.
type targetFlags struct {
	releases, locations  []string
	source, controlPlane string
	karmada              string
	ignoreMissingSchemas bool
}

// registerSchemas adds the flags that choose schemas.
func (f *targetFlags) registerSchemas(cmd *cobra.Command) {
	cmd.Flags().StringSliceVarP(&f.releases, "target-kubernetes-version", "t", nil,
		"Kubernetes `releases`, such as 1.34 or 1.29,1.34 (default: each cluster's own, or else "+schemas.Newest.String()+")")
	cmd.Flags().StringArrayVar(&f.locations, "schema-location", nil,
		"`path` or URL of CRDs, a snapshot, an OpenAPI document or a kubeconform template; repeatable")
	completeReleases(cmd, "target-kubernetes-version", schemas.Oldest, schemas.Newest)
}

// register adds the flags of every command that validates objects.
func (f *targetFlags) register(cmd *cobra.Command) {
	f.registerSchemas(cmd)
	cmd.Flags().BoolVar(&f.ignoreMissingSchemas, "ignore-missing-schemas", false,
		"list kinds with no schema as skipped, not as incomplete")
	f.registerKarmada(cmd)
}

func (f *targetFlags) registerKarmada(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.karmada, "karmada-version", "",
		"the `release` of Karmada, from "+karmada.Oldest.String()+" on (default: a live control plane's, or else "+
			karmada.Newest.String()+")")
	completeReleases(cmd, "karmada-version", karmada.Oldest, karmada.Newest)
}

// registerForFiles also adds the flags that say what a live cluster would tell by itself.
func (f *targetFlags) registerForFiles(cmd *cobra.Command) {
	f.register(cmd)
	cmd.Flags().StringVar(&f.source, "source-kubernetes-version", "",
		"the `release` in use today, to tell what is broken already from what -t breaks")
	cmd.Flags().StringVar(&f.controlPlane, "control-plane-version", "",
		"the `release` of Karmada's API server (default "+schemas.Newest.String()+")")
	completeReleases(cmd, "source-kubernetes-version", schemas.Oldest, schemas.Newest)
	completeReleases(cmd, "control-plane-version", schemas.Oldest, schemas.Newest)
}

func (f *targetFlags) validator(to *finding.Collector) *validator.Validator {
	return &validator.Validator{IgnoreMissingSchemas: f.ignoreMissingSchemas, Ignores: to.Ignores}
}

func (f *targetFlags) choose(ctx context.Context, std streams) (releases scope.Releases, err error) {
	releases.Store = &schemas.Store{Cache: schemaCache(std),
		PublishedURL: cmp.Or(os.Getenv("FLEETVET_OPENAPI_URL"), schemas.PublishedURL)}
	for _, text := range f.releases {
		release, err := schemas.ParseTarget(text)
		if err != nil {
			return releases, err
		}
		if !slices.Contains(releases.Chosen, release) {
			releases.Chosen = append(releases.Chosen, release)
		}
	}
	if releases.Source, err = optionalRelease(f.source); err != nil {
		return releases, fmt.Errorf("--source-kubernetes-version: %w", err)
	}
	if releases.ControlPlane, err = optionalRelease(f.controlPlane); err != nil {
		return releases, fmt.Errorf("--control-plane-version: %w", err)
	}
	if f.karmada != "" {
		release, err := karmada.ParseRelease(f.karmada)
		if err != nil {
			return releases, fmt.Errorf("--karmada-version: %w", err)
		}
		releases.Karmada = int(release)
	}
	for _, address := range f.locations {
		location, err := schemas.OpenLocation(ctx, address, parseCRDs)
		if err != nil {
			return releases, err
		}
		releases.Store.Locations = append(releases.Store.Locations, location)
	}
	return releases, nil
}

// parseCRDs refuses a file with a broken document, so that half of its CRDs are never used.
func parseCRDs(text []byte) (docs []object.Document, err error) {
	var faults finding.Collector
	for _, obj := range manifest.Parse("CRDs", text, &faults) {
		docs = append(docs, obj.Content)
	}
	result := faults.Result()
	for _, found := range result.Findings {
		if found.Rule == finding.InvalidSyntax {
			return nil, fmt.Errorf("line %d: %s", found.Location.Line, found.Message)
		}
	}
	if len(result.Incomplete) > 0 {
		return nil, errors.New(result.Incomplete[0].Reason)
	}
	return docs, nil
}

func optionalRelease(text string) (schemas.Release, error) {
	if text == "" {
		return 0, nil
	}
	return schemas.ParseTarget(text)
}

// schemaCache keeps nothing for a user who has no cache folder.
func schemaCache(std streams) schemas.Cache {
	folder, err := os.UserCacheDir()
	if err != nil {
		return schemas.Cache{}
	}
	return schemas.Cache{Dir: filepath.Join(folder, "fleetvet"), Warn: std.warn}
}
