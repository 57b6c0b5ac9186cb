package gitops

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"k8s.io/client-go/util/workqueue"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A controller does not need its objects in order: it tries again until what they need is there. A walk does the
// same. Each round goes over all that is applied so far, and takes the steps that are new or were told something
// that no longer holds.

const (
	mostDepth    = 16
	mostAppliers = 20_000
	mostRounds   = 8 * mostDepth
)

type walk struct {
	*Tools
	ctx          context.Context
	repositories memo.Map[string, *repository]
	byGiven      memo.Map[string, *repository]
	destinations map[destination]*Cluster

	roots []*node
	// appliedBy holds the items that have turned out to be applied, with the items that lead to them.
	appliedBy map[*Item]*Item
	// steps holds all that were taken, by the place where their appliers are written.
	steps map[object.InputPosition][]*Step
	// current holds the step that stands for each applier.
	current map[slot]*Step
	shadows memo.Map[*Step, []string]
	// patchers holds, by real path, whether a file's appliers may have patches.
	patchers memo.Map[string, bool]
	survey
}

// A destination is a cluster that appliers name. Only a spoke has a hub.
type destination struct {
	hub  *Cluster
	name string
}

// A slot is an applier on a cluster.
type slot struct {
	cluster *Cluster
	key     object.Key
}

// A node is an applier as a round finds it.
type node struct {
	obj       *object.Object
	cluster   *Cluster
	root      *Item
	isPartial bool
	depth     int
	// step is nil until one has been taken for it.
	step *Step
}

func (n *node) slot() slot { return slot{n.cluster, n.obj.Ref.Key()} }

// A survey is what one round finds.
type survey struct {
	nodes       []*node
	seen        map[slot]bool
	inventories map[*Cluster]*Inventory
	anywhere    *Inventory
	// files and folders hold, by real path, the items that lead to each.
	files, folders map[string][]*Item
}

// Follow follows the appliers of the items that nothing else applies.
func Follow(ctx context.Context, tools *Tools, items []*Item) Result {
	w := &walk{
		Tools: tools, ctx: ctx, destinations: map[destination]*Cluster{}, appliedBy: map[*Item]*Item{},
		steps: map[object.InputPosition][]*Step{}, current: map[slot]*Step{},
	}
	// Most of those that an applier names will turn out to be applied, and then need not be built alone.
	var first, later []*Item
	for _, item := range items {
		if w.isNamed(item) {
			later = append(later, item)
		} else {
			first = append(first, item)
		}
	}
	loose := w.addRoots(first, false)
	w.settle(loose)
	later = slices.DeleteFunc(later, func(item *Item) bool { return w.takers(item.File) != nil })
	w.settle(append(w.addRoots(later, true), loose...))
	return w.result()
}

func (w *walk) repositoryOf(item *Item) *repository {
	return w.byGiven.Get(item.Given, func() *repository {
		root, isCheckout := rootOf(item.Given)
		return w.repositories.Get(root, func() *repository { return w.newRepository(w.ctx, root, isCheckout) })
	})
}

// addRoots returns the objects of the items that any cluster may have.
func (w *walk) addRoots(items []*Item, arePartial bool) []*object.Object {
	objects := make([][]*object.Object, len(items))
	w.inParallel(len(items), func(i int) { objects[i] = items[i].Objects() })
	for i, item := range items {
		for _, obj := range objects[i] {
			for _, home := range item.Homes {
				if w.IsApplier(obj) {
					w.roots = append(w.roots, &node{obj: obj, cluster: home, root: item, isPartial: arePartial})
				}
			}
		}
		if slices.ContainsFunc(objects[i], w.IsApplier) { // which are for the same Argo CD, and no other
			objects[i] = slices.DeleteFunc(slices.Clone(objects[i]), IsClusterSecret)
		}
	}
	return slices.Concat(objects...)
}

func (w *walk) inParallel(count int, do func(int)) {
	// A step may wait for a download.
	workqueue.ParallelizeUntil(w.ctx, 4*runtime.GOMAXPROCS(0), count, do)
}

func (w *walk) settle(loose []*object.Object) {
	for round := 0; ; round++ {
		if w.look(loose); w.dropAppliedRoots() {
			continue
		}
		stale, mayWait := w.pick(func(n *node) bool { return !w.holds(n, n.step) }), true
		if stale == nil {
			stale, mayWait = w.pick(func(n *node) bool { return n.step.waits }), false
		}
		if stale == nil || w.ctx.Err() != nil || round > mostRounds {
			return
		}
		w.inParallel(len(stale), func(i int) {
			// One that has gone ahead does not wait again: what it has led to may be what has changed its answers.
			n := stale[i]
			hasGoneAhead := n.step != nil && n.step.parts != nil && isSame(n.step.Object, n.obj)
			n.step = w.take(n, mayWait && !hasGoneAhead, round == mostRounds)
		})
		for _, n := range stale {
			if w.current[n.slot()] = n.step; n.step != nil {
				w.steps[placeOf(n.obj)] = append(w.steps[placeOf(n.obj)], n.step)
			}
		}
	}
}

func placeOf(obj *object.Object) object.InputPosition {
	return (&object.Object{Ref: obj.Ref, Source: obj.Source}).Position()
}

func (w *walk) pick(isWanted func(*node) bool) (nodes []*node) {
	for _, n := range w.nodes {
		if isWanted(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (w *walk) viewOf(n *node) view {
	return view{w.inventories[n.cluster], w.anywhere, w.repositoryOf(n.root)}
}

func (w *walk) holds(n *node, step *Step) bool {
	return step != nil && isSame(step.Object, n.obj) && step.IsPartial == n.isPartial &&
		step.view.repository == w.repositoryOf(n.root) &&
		!slices.ContainsFunc(step.stillHolds, func(holds func(view) bool) bool { return !holds(w.viewOf(n)) })
}

func (w *walk) take(n *node, mayWait, isLast bool) *Step {
	for _, earlier := range w.steps[placeOf(n.obj)] {
		if !earlier.waits && w.holds(n, earlier) {
			return earlier
		}
	}
	s := &Step{Tools: w.Tools, Context: w.ctx, Object: n.obj, IsPartial: n.isPartial, view: w.viewOf(n), mayWait: mayWait}
	s.IsApplied, s.earlier, s.inHead = n.depth > 0, w.steps[placeOf(n.obj)], w.Head.steps[placeOf(n.obj)]
	s.SeesRepository = w.Files.RealPath(n.root.Given) == w.Files.RealPath(s.view.repository.root)
	switch {
	case n.depth > mostDepth:
		s.Incomplete(fmt.Sprintf("it lies more than %d appliers deep: check its folder by itself", mostDepth))
	case len(w.nodes) > mostAppliers:
		s.Incomplete(fmt.Sprintf("the input has more than %d appliers: check it in parts", mostAppliers))
	case isLast:
		s.Incomplete("what it needs changes each time that it is applied" + CheckOutput)
	default:
		w.controllerOf(n.obj).Apply(s)
	}
	return s
}

// look surveys what the current steps apply.
func (w *walk) look(loose []*object.Object) {
	w.survey = survey{
		seen: map[slot]bool{}, inventories: map[*Cluster]*Inventory{}, anywhere: newInventory(),
		files: map[string][]*Item{}, folders: map[string][]*Item{},
	}
	w.anywhere.add(loose...)
	// One that applies its own item comes first, since what it makes of its neighbours is what the cluster gets.
	for _, isFirst := range []bool{true, false} {
		for _, root := range w.roots {
			if step := w.current[root.slot()]; isFirst == (step != nil && slices.Contains(step.files, root.root.File)) {
				w.visit(*root)
			}
		}
	}
}

func (w *walk) inventoryOf(cluster *Cluster) *Inventory {
	if w.inventories[cluster] == nil {
		if w.inventories[cluster] = newInventory(); cluster.Loose != nil {
			w.inventories[cluster].add(cluster.Loose()...)
		}
	}
	return w.inventories[cluster]
}

func (w *walk) visit(n node) {
	unplaced := n.slot()
	if unplaced.key.Namespace = ""; w.seen[n.slot()] || w.seen[unplaced] {
		return
	}
	w.seen[n.slot()], w.nodes = true, append(w.nodes, &n)
	w.inventoryOf(n.cluster)
	if n.step = w.current[n.slot()]; n.step == nil || !isSame(n.step.Object, n.obj) {
		return
	}
	for _, file := range n.step.files {
		w.files[file] = append(w.files[file], n.root)
	}
	for _, folder := range n.step.folders {
		w.folders[folder] = append(w.folders[folder], n.root)
	}
	if n.step.err != nil {
		for _, folder := range w.shadows.Get(n.step, func() []string { return w.behind(&n) }) {
			w.folders[folder] = append(w.folders[folder], n.root)
		}
	}
	to := w.destinationOf(&n)
	var found []*object.Object
	for _, part := range n.step.parts {
		found = append(found, part.found...)
	}
	w.inventoryOf(to).add(found...)
	w.anywhere.add(found...)
	for _, obj := range found {
		if w.IsApplier(obj) {
			w.visit(node{obj: obj, cluster: to, root: n.root, isPartial: n.isPartial, depth: n.depth + 1})
		}
	}
}

func (w *walk) destinationOf(n *node) *Cluster {
	to := destination{name: n.step.Destination}
	if to.name == "" {
		return n.cluster
	}
	if n.step.IsSpoke {
		to.hub = n.cluster
	}
	if w.destinations[to] == nil {
		w.destinations[to] = &Cluster{Name: to.name, IsNamed: true}
	}
	return w.destinations[to]
}

// takers returns the items that lead to a controller's use of a file.
func (s survey) takers(path string) []*Item {
	items := slices.Clip(s.files[path])
	if len(s.folders) > 0 {
		for folder := range tree.Up(path) {
			items = append(items, s.folders[folder]...)
		}
	}
	return items
}

// dropAppliedRoots takes out the roots that others lead to. Of those that lead to each other, one stays.
func (w *walk) dropAppliedRoots() (hasDropped bool) {
	for _, root := range w.roots {
		for _, by := range w.takers(root.root.File) {
			for w.appliedBy[by] != nil {
				by = w.appliedBy[by]
			}
			if by != root.root && w.appliedBy[root.root] == nil {
				w.appliedBy[root.root], hasDropped = by, true
			}
		}
	}
	w.roots = slices.DeleteFunc(w.roots, func(root *node) bool { return w.appliedBy[root.root] != nil })
	return hasDropped
}
