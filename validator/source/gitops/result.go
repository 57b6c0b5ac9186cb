package gitops

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

func (w *walk) result() Result {
	w.nodes = slices.DeleteFunc(w.nodes, func(n *node) bool {
		if n.step == nil && w.ctx.Err() == nil {
			n.step = w.take(n, false, true)
		}
		return n.step == nil
	})
	w.dropRepeats()
	w.review()
	w.nameHomes()
	w.nameSpokes()
	result := Result{Takes: func(path string) bool { return w.takers(path) != nil }, steps: w.steps}
	result.Paths = slices.AppendSeq(slices.Collect(maps.Keys(w.files)), maps.Keys(w.folders))
	result.Patched = map[*Item]bool{}
	for _, root := range w.roots {
		result.Patched[root.root] = root.isPartial && w.mayBePatched(root.root)
	}
	apis := w.usedAPIs()
	names, met := map[string]int{}, map[object.Key]bool{}
	for _, n := range w.nodes {
		to := w.destinationOf(n)
		to.IsSynced = to.IsSynced || n.step.Syncs
		for i, part := range slices.Concat(n.step.parts, n.step.own()) {
			name := fmt.Sprintf("%s on %s", n.obj.Ref, n.cluster.Name)
			if names[name]++; i > 0 || names[name] > 1 {
				name += fmt.Sprintf(" (%d)", names[name])
			}
			result.Units = append(result.Units, Unit{
				Name: name, Applier: n.obj.Ref, Cluster: to, Namespace: n.step.Namespace, Root: n.root,
				Render: part.render.told(apis[to]), UsedAPIs: apis[to], Texts: part.texts, part: part,
			})
		}
		met[unplaced(n.obj)] = true
	}
	result.Missed = func(obj *object.Object) bool { return w.IsApplier(obj) && !met[unplaced(obj)] }
	return result
}

// usedAPIs are served even where nothing in the input installs them, and many charts ask.
func (w *walk) usedAPIs() map[*Cluster][]string {
	apis := map[*Cluster][]string{}
	for _, n := range w.nodes {
		for _, part := range n.step.parts {
			apis[w.destinationOf(n)] = append(apis[w.destinationOf(n)], part.apis...)
		}
	}
	for cluster, all := range apis {
		slices.Sort(all)
		apis[cluster] = slices.Compact(all)
	}
	return apis
}

// dropRepeats keeps once an applier that is met in two clusters, and sends the same to one destination.
// A controller that manages itself often knows its own cluster by another name.
func (w *walk) dropRepeats() {
	first := map[slot]*Step{}
	w.nodes = slices.DeleteFunc(w.nodes, func(n *node) bool {
		if n.step.Destination == "" {
			return false
		}
		at := slot{w.destinationOf(n), n.obj.Ref.Key()}
		if first[at] == nil {
			first[at] = n.step
			return false
		}
		return w.holds(n, first[at])
	})
}

func unplaced(obj *object.Object) object.Key {
	return object.Key{GroupKind: obj.Ref.GroupKind(), Name: obj.Ref.Name}
}

func (w *walk) review() {
	type reviewer struct {
		cluster *Cluster
		Controller
	}
	steps := map[reviewer][]*Step{}
	for _, n := range w.nodes {
		own := *n.step // which another cluster may share
		own.findings, n.step = slices.Clip(own.findings), &own
		by := reviewer{n.cluster, w.controllerOf(n.obj)}
		steps[by] = append(steps[by], n.step)
	}
	for by, steps := range steps {
		by.Review(w.inventories[by.cluster], steps)
	}
}

// nameHomes gives each cluster the name that its first root suggests, unless another cluster wants it too.
func (w *walk) nameHomes() {
	suggested, users := map[*Cluster]string{}, map[string]int{}
	for _, n := range w.nodes {
		isWhole := !n.isPartial || n.step.AppliesItself()
		if name := n.step.HomeName; name != "" && suggested[n.cluster] == "" && !n.cluster.IsNamed && isWhole {
			suggested[n.cluster] = name
			users[name]++
		}
	}
	for to := range w.destinations {
		users[to.name]++
	}
	for cluster, name := range suggested {
		if users[name] == 1 {
			cluster.Name = name
		}
	}
}

// nameSpokes puts its hub's name before that of each spoke whose name another hub uses too.
func (w *walk) nameSpokes() {
	hubs := map[string][]*Cluster{}
	for _, n := range w.nodes {
		if name := n.step.Destination; n.step.IsSpoke && !slices.Contains(hubs[name], n.cluster) {
			hubs[name] = append(hubs[name], n.cluster)
		}
	}
	for _, n := range w.nodes { // in which a spoke comes before its own
		if name := n.step.Destination; n.step.IsSpoke && len(hubs[name]) > 1 {
			w.destinationOf(n).Name = n.cluster.Name + ":" + name
		}
	}
}

// AppliesItself reports whether a step's units hold the very file of its applier, as those of a bootstrap do.
func (s *Step) AppliesItself() bool {
	return slices.Contains(s.files, s.Files.RealPath(s.Object.File()))
}
