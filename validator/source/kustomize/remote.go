package kustomize

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// Kustomize is never given an address. Each is swapped for the path of its local copy, or the build goes without it.

// repositoryAddress matches what Kustomize would clone though it has no scheme: a host, and a repository there.
var repositoryAddress = regexp.MustCompile(
	`(?i)^(git::)?(github\.com|[a-z][a-z0-9-]*@[^/:\n]*)[/:][^\n]*(/|\.git)[^\n]*$`)

// isRemote reports whether Kustomize would download or clone a name. It tries a file of that name before a repository.
func (k *kustomization) isRemote(name string) bool {
	if repositoryAddress.MatchString(name) && !strings.Contains(name, "://") {
		info, err := k.library.Stat(k.library.pathFrom(filepath.Dir(k.name), name))
		return err != nil || info.IsDir()
	}
	firstLine, _, _ := strings.Cut(name, "\n")
	return strings.Contains(firstLine, "://") && !strings.HasPrefix(name, "{")
}

func (k *kustomization) isMissing(name string) bool { return k.copies[name] == "" && k.isRemote(name) }

// readAhead gets what a kustomization lists, so that the bases of many are read and downloaded side by side.
func (l *library) readAhead(p *part) {
	k := &kustomization{library: l, part: p}
	spec, _ := l.parse(p.text) // loading it tells of every error here
	for _, name := range slices.Concat(spec.Resources, spec.Components) {
		if k.isRemote(name) {
			go l.fetcher.Base(l.ctx, name) //nolint:errcheck // As above.
		} else if filepath.IsLocal(name) && manifest.IsFileName(name) {
			_, _ = l.ReadFile(k.pathTo(name), tree.LargestCached)
		}
	}
}

// findCopy looks for the local copy of a name, if that is an address.
func (k *kustomization) findCopy(name string) error {
	if !k.isMissing(name) || k.library.fetcher == nil {
		return nil
	}
	path, err := k.library.fetcher.Base(k.library.ctx, name)
	if err != nil {
		return fmt.Errorf("%s lists the remote %s, and %w", k.name, fetch.Shown(name),
			&fetch.MissingError{Address: name, Err: err})
	}
	k.copies[name] = k.library.RealPath(path)
	return nil
}

// withCopies returns a spec with the way to each copy in place of its address.
func (k *kustomization) withCopies(spec types.Kustomization) types.Kustomization {
	if len(k.copies) == 0 {
		return spec
	}
	var pairs []string
	for name, path := range k.copies {
		relative, _ := filepath.Rel(k.library.RealPath(filepath.Dir(k.name)), path)
		address, _ := json.Marshal(name)
		local, _ := json.Marshal("./" + relative)
		pairs = append(pairs, string(address), string(local), "="+string(address[1:]), "="+string(local[1:]))
	}
	text, _ := json.Marshal(spec) // it was decoded from JSON
	var swapped types.Kustomization
	_ = json.Unmarshal([]byte(strings.NewReplacer(pairs...).Replace(string(text))), &swapped)
	return swapped
}

// download returns the folder of the download that the kustomization came with, or "" if it is the user's.
func (k *kustomization) download() string { return k.library.downloadOf(k.name) }

func (l *library) downloadOf(path string) string {
	if l.fetcher == nil || !filepath.IsAbs(path) {
		return ""
	}
	return l.fetcher.DownloadOf(path)
}

// staysInDownload keeps someone else's kustomization from reading the user's files.
func (k *kustomization) staysInDownload(path string) bool {
	download := k.download()
	if download == "" {
		return true
	}
	_, isInside := tree.Below(download, k.library.RealPath(path))
	return isInside
}

// findEntries returns, for each download, the user's own line that leads to it.
func (o *overlay) findEntries() map[string]object.Source {
	entries := map[string]object.Source{}
	for _, k := range slices.Backward(o.chain) {
		if k.amendment != nil && k.download() != "" {
			entries[k.download()] = render.Pinned(k.top().Source, k.pathOf("path:"))
		}
		for name, path := range k.copies {
			if download := o.library.downloadOf(path); download != "" && entries[download] == nil {
				if entries[download] = entries[k.download()]; k.download() == "" {
					entries[download] = render.Pinned(k.top().Source, k.pathOf(name))
				}
			}
		}
	}
	return entries
}

// editable returns a Source that has what was downloaded at the line that asks for it.
func (o *overlay) editable(source object.Source) object.Source {
	if len(o.entries()) == 0 {
		return source
	}
	return render.Redirected(source, func(file string) object.Source { return o.entries()[o.library.downloadOf(file)] })
}
