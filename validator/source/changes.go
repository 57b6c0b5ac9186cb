package source

import (
	"bytes"
	"context"
	"io/fs"
	"slices"
	"sort"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// EachChanged is Each for a base, less the objects that the input has too: with the same text in the file of
// the same name, or rendered the same by the unit of the same name. Their text is not parsed, so the collector
// gets no finding about it (see IsUnchangedAt); it does get those about units, and all gaps about whole files.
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

// IsUnchangedAt reports whether a location is in a document of a plain file that the base has too,
// for the findings about text that have no object.
func (in *Input) IsUnchangedAt(at object.Location) bool {
	f := in.paired[at.File]
	if f == nil {
		return false
	}
	documents := f.outline().documents
	next := sort.Search(len(documents), func(i int) bool { return documents[i].start.Compare(at) > 0 })
	return next > 0 && f.twin.has(documents[next-1].digest)
}

// An outline is a file's documents, unparsed.
type outline struct {
	documents []outlined
	digests   map[manifest.Digest]bool
}

type outlined struct {
	start  object.Location
	digest manifest.Digest
}

func (f *file) has(digest manifest.Digest) bool {
	return f != nil && digest != 0 && f.outline().digests[digest]
}

func (u *unit) has(obj *render.Object) bool {
	return u != nil && u.digests()[manifest.DigestOfJSON(obj.JSON)]
}

// pairWith links the files and units of a base to those of the input that have the same names.
func (in *Input) pairWith(head *Input) {
	in.cache.Fallback, head.paired = &head.cache, map[string]*file{}
	byName := map[string]*file{}
	for _, f := range head.files {
		byName[f.Name] = f
	}
	for _, f := range in.files {
		if twin := byName[f.Name]; twin != nil && f.sharesGroups(twin.place) {
			f.twin, twin.twin, head.paired[f.Name] = twin, f, twin
			f.outline, twin.outline = in.outlineOf(f), head.outlineOf(twin)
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

func (in *Input) outlineOf(f *file) func() outline {
	return sync.OnceValue(func() outline {
		made := outline{digests: map[manifest.Digest]bool{}}
		in.cache.EachDigest(f.File, func(start object.Location, digest manifest.Digest) {
			made.documents, made.digests[digest] = append(made.documents, outlined{start, digest}), true
		})
		return made
	})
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
