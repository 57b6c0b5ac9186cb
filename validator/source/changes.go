package source

import (
	"bytes"
	"context"
	"io/fs"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// EachChanged is Each for a base, less the objects that the input has too: with the same text in the file of
// the same name, or rendered the same by the unit of the same name. Their text is not parsed, so the collector
// gets no finding about it; it does get those about units, and all gaps about whole files.
func (in *Input) EachChanged(ctx context.Context, to *finding.Collector, visit func(*object.Object)) error {
	r := manifest.NewReader(to, visit)
	r.Skips = func(f *manifest.File, digest manifest.Digest) bool { return in.byFile[f].twin.has(digest) }
	return in.read(ctx, in.selected, r)
}

// IsUnchanged reports whether the base has this very object in the same file or unit, on whatever line.
// EachChanged does not visit those. It is false for an input that has no base.
func (in *Input) IsUnchanged(obj *object.Object) bool {
	if source, isRendered := obj.Source.(*renderedSource); isRendered {
		u := in.byUnit[obj.Unit]
		return u != nil && u.twin.has(source.from)
	}
	f := in.byFile[manifest.FileOf(obj)]
	return f != nil && f.twin.has(manifest.DigestOf(obj))
}

func (f *file) has(digest manifest.Digest) bool {
	return f != nil && digest != 0 && f.digests()[digest]
}

func (u *unit) has(obj *render.Object) bool {
	return u != nil && u.digests()[manifest.DigestOfJSON(obj.JSON)]
}

// pairWith links the files and units of a base to those of the input that have the same names.
func (in *Input) pairWith(head *Input) {
	in.cache.Fallback = &head.cache
	byName := map[string]*file{}
	for _, f := range head.files {
		byName[f.Name] = f
	}
	for _, f := range in.files {
		if twin := byName[f.Name]; twin != nil && f.sharesGroups(twin.place) {
			f.twin, twin.twin = twin, f
			f.digests, twin.digests = in.digestsIn(f), head.digestsIn(twin)
		}
	}
	for _, u := range in.units {
		if twin := head.byUnit[u.Name]; twin != nil && u.sharesGroups(twin.place) {
			u.twin, twin.twin = twin, u
		}
	}
}

// differsIn reports whether the base may render something else than the input has.
func (in *Input) differsIn(output render.Output) bool {
	return slices.ContainsFunc(output.Files, in.differs) || slices.ContainsFunc(output.Folders, in.listsOthers)
}

// listsOthers reports whether a folder of the base has other names in it than the input's.
func (in *Input) listsOthers(folder string) bool {
	return in.differingFolders.Get(folder, func() bool {
		old, _ := in.tree.ReadDir(folder) // one that is missing has none
		now, _ := in.head.tree.ReadDir(folder)
		return !slices.EqualFunc(old, now, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() })
	})
}

func (p place) sharesGroups(other place) bool {
	return slices.EqualFunc(p.groups, other.groups, func(a, b *Group) bool { return a.Name == b.Name })
}

// differs reports whether a file of the base is not the input's. Many units ask about the same files.
func (in *Input) differs(path string) bool {
	return in.differing.Get(path, func() bool {
		old, oldErr := in.tree.ReadFile(path, manifest.MaxYAMLSize)
		text, err := in.head.tree.ReadFile(path, manifest.MaxYAMLSize)
		return oldErr != nil || err != nil || !bytes.Equal(old, text)
	})
}

func (in *Input) digestsIn(f *file) func() map[manifest.Digest]bool {
	return sync.OnceValue(func() map[manifest.Digest]bool { return in.cache.Digests(f.File) })
}

func digestsOf(u *unit) func() map[manifest.Digest]bool {
	return sync.OnceValue(func() map[manifest.Digest]bool {
		digests := map[manifest.Digest]bool{}
		for _, obj := range u.output().Objects {
			digests[manifest.DigestOfJSON(obj.JSON)] = true
		}
		return digests
	})
}
