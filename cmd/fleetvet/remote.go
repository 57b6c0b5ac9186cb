package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
)

// remoteFlags say where the charts and bases come from that the input names by an address.
type remoteFlags struct {
	mayFetch bool
	sources  []string
	// fetcher serves all readings of one run.
	fetcher  *fetch.Fetcher
	reported sync.Once
}

func (f *remoteFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.mayFetch, "fetch", false,
		"download the charts, bases and schemas that the input names, into the cache")
	cmd.Flags().StringArrayVar(&f.sources, "source", nil,
		"a local folder in place of a remote repository or chart, as `URL=PATH`; repeatable")
}

func (f *remoteFlags) open(std streams) (*fetch.Fetcher, error) {
	if f.fetcher != nil {
		return f.fetcher, nil
	}
	options := fetch.Options{
		MayDownload: f.mayFetch, Local: map[string]string{},
		Progress: func(source string) { report.Log(std.err, "Fetching "+report.Plain(source)) },
	}
	if cache := schemaCache(std); cache.Dir != "" {
		options.Dir = filepath.Join(cache.Dir, "sources")
	}
	for _, pair := range f.sources {
		cut := strings.LastIndexByte(pair, '=') // a URL's query has them too
		if cut < 1 || cut == len(pair)-1 {
			return nil, fmt.Errorf("--source %s: write URL=PATH", fetch.Shown(pair))
		}
		if _, err := os.Stat(pair[cut+1:]); err != nil {
			return nil, fmt.Errorf("--source %s: %s: no such file or folder", fetch.Shown(pair[:cut]), pair[cut+1:])
		}
		options.Local[pair[:cut]] = pair[cut+1:]
	}
	f.fetcher = fetch.New(options)
	return f.fetcher, nil
}

// crdCatalog needs the flags to be open.
func (f *remoteFlags) crdCatalog(ctx context.Context) (schemas.Provider, error) {
	const variable = "FLEETVET_CATALOG_URL"
	catalog, err := schemas.CRDCatalog(ctx, cmp.Or(os.Getenv(variable), schemas.CRDCatalogURL), f.fetcher.OptionalFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", variable, err)
	}
	return catalog, nil
}

func (f *remoteFlags) reportMissing(std streams) {
	if missing := f.fetcher.Missing(); missing > 0 {
		f.reported.Do(func() {
			std.warn(fmt.Errorf("the cache lacks %s that the input names: run again with --fetch",
				finding.Count(missing, "remote source")))
		})
	}
}
