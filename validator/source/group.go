package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A ClusterEntry is an entry of the settings file: files and folders that are applied to one cluster.
type ClusterEntry struct {
	Name  string
	Paths []string
}

// A Group is objects that certainly share a cluster: those of a Cluster; else of a unit, of the plain files
// directly in one folder, or of all the files that were named one by one.
type Group struct {
	// Name is that of the Cluster, or else a path: for files named one by one, the first. No two groups share one.
	Name      string
	IsCluster bool
	// IsSynced says that Flux or Argo CD keeps a cluster in step with it.
	IsSynced bool
	key      groupKey
	// folders are the real paths of the folders that hold its files and units.
	folders []string
}

// IsNamed reports whether the group stands for a whole cluster, whose name its findings carry.
func (g *Group) IsNamed() bool { return g.IsCluster || g.IsSynced }

// A place is where a file or a unit stands.
type place struct {
	// folder is a real path.
	folder string
	groups []*Group
}

type grouping struct {
	groups []*Group
	// only is nil, or has the groups that Options.Only or Narrow leaves, and selected what Each reads.
	only     []*Group
	selected contents
	byFile   map[*manifest.File]*file
	byUnit   map[string]*unit
	// members holds the files and units of each group, by its name.
	members map[string]contents
	// namedAs is the name of the group of files that were named one by one.
	namedAs string
}

// Groups returns those that Each visits. The slice is shared.
func (in *Input) Groups() []*Group {
	if in.only != nil {
		return in.only
	}
	return in.groups
}

// GroupsOf returns those of Groups that an object of the input is in: several if several Clusters list it.
// The slice is shared.
func (in *Input) GroupsOf(obj *object.Object) []*Group {
	groups := in.placeOf(obj).groups
	switch {
	case in.only == nil:
		return groups
	case len(groups) == 1 && in.isSelected(groups[0]):
		return groups
	}
	return slices.DeleteFunc(slices.Clone(groups), func(group *Group) bool { return !in.isSelected(group) })
}

func (in *Input) isSelected(group *Group) bool {
	_, isThere := slices.BinarySearchFunc(in.only, group, func(a, b *Group) int { return strings.Compare(a.Name, b.Name) })
	return isThere
}

func (in *Input) placeOf(obj *object.Object) place {
	if u := in.byUnit[obj.Unit]; u != nil {
		only := renderedAs(obj).Only
		if only == nil {
			return u.place
		}
		return place{u.folder, slices.DeleteFunc(slices.Clone(u.groups), func(group *Group) bool {
			return !slices.ContainsFunc(only, func(to render.Destination) bool { return to.Group == group.Name })
		})}
	}
	if f := in.byFile[manifest.FileOf(obj)]; f != nil {
		return f.place
	}
	return place{}
}

// A grouper puts files and units into groups.
type grouper struct {
	*Input
	// listed holds the Clusters by each of their real paths.
	listed map[string][]*Group
	names  map[string]bool
	// implied holds the groups that no Cluster stands for, by what their members have in common.
	implied map[groupKey]*Group
	// named holds the Clusters by name. live is Options.Live, or empty while controllers are followed.
	named map[string]*Group
	live  string
}

// A groupKey is zero for the files that were named one by one.
type groupKey struct{ unit, folder, destination string }

// group fills in the input's grouping. walked says whether all files of a folder were read.
func (in *Input) group(live string, walked func(realPath string) bool) {
	in.byFile, in.byUnit = map[*manifest.File]*file{}, map[string]*unit{}
	if in.members = map[string]contents{}; in.head != nil {
		in.namedAs = in.head.namedAs // whichever of them a base lacks
	}
	g := grouper{in, map[string][]*Group{}, map[string]bool{}, map[groupKey]*Group{}, map[string]*Group{}, live}
	clusters := in.options.Clusters
	if g.isWhole(g.live) {
		clusters, in.namedAs = nil, in.options.Live
	}
	for _, cluster := range clusters {
		group := &Group{Name: cluster.Name, IsCluster: true}
		g.names[group.Name], g.named[group.Name] = true, group
		for _, path := range cluster.Paths {
			path = in.tree.RealPath(path)
			g.listed[path] = append(g.listed[path], group)
		}
	}
	// What a controller applies comes first, since it may have a better name for a group.
	units := slices.Clone(in.units)
	slices.SortStableFunc(units, func(a, b *unit) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, u := range units {
		in.byUnit[u.Name] = u
		g.addUnit(u)
		for _, group := range u.groups {
			in.members[group.Name] = contents{units: append(in.members[group.Name].units, u)}
		}
	}
	realFolders := map[string]string{}
	for _, f := range in.files {
		folder := filepath.Dir(f.Name)
		if f.realPath == "" {
			folder = "."
		}
		if realFolders[folder] == "" {
			realFolders[folder] = in.tree.RealPath(folder)
		}
		in.byFile[f.File], f.folder = f, realFolders[folder]
		// A link is in the Clusters that list where it stands, like any other file there.
		if path := filepath.Join(f.folder, filepath.Base(f.Name)); f.realPath == "" {
			g.add(&f.place, "", groupKey{}, f.Name)
		} else if walked(f.folder) {
			g.add(&f.place, path, groupKey{folder: f.folder}, folder, f.realPath)
		} else {
			g.add(&f.place, path, groupKey{}, f.Name, f.realPath)
		}
		for _, group := range f.groups {
			own := in.members[group.Name]
			in.members[group.Name] = contents{files: append(own.files, f), units: own.units}
		}
	}
	for _, group := range in.groups {
		slices.Sort(group.folders)
		group.folders = slices.Compact(group.folders)
	}
	slices.SortFunc(in.groups, func(a, b *Group) int { return strings.Compare(a.Name, b.Name) })
	g.selectOnly()
}

// isWhole reports whether the input is all one group, given a live cluster's name or none.
func (in *Input) isWhole(live string) bool {
	return live != "" && (in.options.Only == "" || in.options.Only == live)
}

func (u *unit) rank() int {
	if u.goesTo != nil {
		return 0
	}
	return 1
}

func (g *grouper) addUnit(u *unit) {
	to := u.goesTo
	if to == nil {
		u.folder = g.tree.RealPath(cmp.Or(u.VariantOf, u.Name))
		path := filepath.Join(u.folder, filepath.Base(u.File))
		if u.VariantOf != "" {
			path = "" // which no Cluster lists
		}
		g.add(&u.place, path, groupKey{unit: u.Name}, u.Name)
		return
	}
	key := groupKey{destination: to.Cluster.Name}
	if u.folder = filepath.Dir(u.File); to.home != nil {
		key = to.home.key
	}
	// An entry of the settings file with the cluster's name is that cluster.
	if cluster := g.named[to.Cluster.Name]; cluster != nil && (to.Cluster.IsNamed || to.Cluster.IsSynced) {
		g.implied[groupKey{destination: to.Cluster.Name}], key = cluster, groupKey{destination: to.Cluster.Name}
	}
	g.add(&u.place, "", key, to.Cluster.Name)
	u.groups[0].IsSynced = u.groups[0].IsSynced || to.Cluster.IsSynced || to.home == nil
}

// add puts a file or a unit in the Clusters that list one of its paths, or else in the group of its key.
func (g *grouper) add(at *place, path string, key groupKey, name string, otherPaths ...string) {
	if g.isWhole(g.live) {
		key = groupKey{}
	}
	if at.groups = g.clustersOf(append(otherPaths, path)...); at.groups == nil {
		// An entry with no paths is the cluster that a report shows under its name.
		if g.implied[key] == nil && key != (groupKey{}) && slices.ContainsFunc(g.options.Clusters,
			func(entry ClusterEntry) bool { return entry.Name == name && len(entry.Paths) == 0 }) {
			g.implied[key] = g.named[name]
		}
		if g.implied[key] == nil {
			if key == (groupKey{}) {
				g.namedAs = cmp.Or(g.namedAs, name)
				name = g.namedAs
			}
			for g.names[name] { // plain files beside a kustomization, or a folder named like a Cluster
				name += string(filepath.Separator)
			}
			g.implied[key], g.names[name] = &Group{Name: name, key: key}, true
		}
		at.groups = []*Group{g.implied[key]}
	}
	for _, group := range at.groups {
		if group.folders == nil {
			g.groups = append(g.groups, group)
		}
		if last := len(group.folders) - 1; last < 0 || group.folders[last] != at.folder {
			group.folders = append(group.folders, at.folder)
		}
	}
}

func (g *grouper) clustersOf(paths ...string) (clusters []*Group) {
	if len(g.listed) == 0 {
		return nil
	}
	for _, path := range paths {
		for above := range tree.Up(path) {
			clusters = append(clusters, g.listed[above]...)
		}
	}
	slices.SortFunc(clusters, func(a, b *Group) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(clusters)
}

func (g *grouper) selectOnly() {
	if g.options.Only == "" {
		g.selected = g.contents
		return
	}
	g.only = []*Group{{Name: g.options.Only}} // a base may lack it
	for _, name := range []string{g.options.Only, filepath.Clean(g.options.Only)} {
		i := slices.IndexFunc(g.groups, func(group *Group) bool { return group.Name == name })
		if i < 0 {
			i = g.syncedAs(name)
		}
		if i < 0 {
			continue
		}
		only := g.groups[i]
		isOthers := func(gap finding.Gap) bool { return !g.holds(only, gap.Source) }
		g.only, g.selected = []*Group{only}, g.members[only.Name]
		g.selected.skipped = slices.DeleteFunc(slices.Clone(g.skipped), isOthers)
		g.selected.incomplete = slices.DeleteFunc(slices.Clone(g.incomplete), isOthers)
		return
	}
}

// syncedAs returns the index of the only cluster of Flux or Argo CD whose folder has a name, or -1.
func (g *grouper) syncedAs(name string) int {
	has := func(group *Group) bool { return group.IsSynced && filepath.Base(group.Name) == name }
	if i := slices.IndexFunc(g.groups, has); i >= 0 && !slices.ContainsFunc(g.groups[i+1:], has) {
		return i
	}
	return -1
}

// holds reports whether something at path would be in the group, had it been read.
func (g *grouper) holds(group *Group, path string) bool {
	folder := g.tree.RealPath(filepath.Dir(path))
	if clusters := g.clustersOf(filepath.Join(folder, filepath.Base(path))); clusters != nil || group.IsCluster {
		return slices.Contains(clusters, group)
	}
	return g.isWhole(g.live) || slices.Contains(group.folders, folder)
}

// within returns the files and units of some groups.
func (c contents) within(isWanted func(*Group) bool) (part contents) {
	for _, f := range c.files {
		if slices.ContainsFunc(f.groups, isWanted) {
			part.files = append(part.files, f)
		}
	}
	for _, u := range c.units {
		if slices.ContainsFunc(u.groups, isWanted) {
			part.units = append(part.units, u)
		}
	}
	return part
}

func (in *Input) unknownGroup() error {
	const mostListed = 20
	only := in.options.Only
	if slices.ContainsFunc(in.options.Clusters, func(cluster ClusterEntry) bool { return cluster.Name == only }) {
		return fmt.Errorf("the input holds no file of cluster %s: name its paths, or a folder above them", only)
	}
	var names []string
	for _, isCluster := range []bool{true, false} {
		for _, group := range in.groups {
			if group.IsNamed() == isCluster {
				names = append(names, group.Name)
			}
		}
	}
	hint := ""
	if meant := finding.Closest(only, names); meant != "" {
		hint = "; did you mean " + meant + "?"
	}
	if len(names) > mostListed {
		names = append(names[:mostListed], fmt.Sprintf("and %d more", len(names)-mostListed))
	} else if names == nil {
		names = []string{"none"}
	}
	return fmt.Errorf("no cluster is named %q: the input has %s%s", only, strings.Join(names, ", "), hint)
}
