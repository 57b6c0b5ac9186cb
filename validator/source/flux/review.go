package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
)

// A need is a reference from an applier to another object.
type need struct {
	step *gitops.Step
	at   object.Path
	key  object.Key
}

// Review reports the references that miss an object beside them, and the appliers that wait for each other.
func (*Controller) Review(cluster *gitops.Inventory, steps []*gitops.Step) {
	var needs []need
	dependencies := map[object.Key][]need{}
	for _, s := range steps {
		for _, n := range needsOf(s) {
			needs = append(needs, n)
			// With a readyExpr, the other need not be ready.
			if n.at[1].Key == "dependsOn" && object.Field[string](s.Value(n.at).Content, "readyExpr") == "" {
				dependencies[s.Object.Ref.Key()] = append(dependencies[s.Object.Ref.Key()], n)
			}
		}
	}
	for _, n := range needs {
		if cluster.Find(n.key) == nil {
			n.reportNearMiss(cluster)
		}
	}
	reportCycles(steps, dependencies)
}

func needsOf(s *gitops.Step) (needs []need) {
	add := func(at object.Path, group, kind string) {
		fields, _ := at.Get(s.Object.Content)
		ref := reference{
			cmp.Or(kind, object.Field[string](fields, "kind")), object.Field[string](fields, "name"),
			object.Field[string](fields, "namespace"),
		}
		if ref.Name != "" && !object.Field[bool](fields, "optional") && !strings.Contains(ref.Name+ref.Namespace, "${") {
			needs = append(needs, need{s, at, ref.key(group, s.Object)})
		}
	}
	addEach := func(list object.Path, group, kind string) {
		items, _ := list.Get(s.Object.Content)
		for i := range object.Field[[]any](items) {
			add(list.Item(i), group, kind)
		}
	}
	for _, at := range [][]string{{"sourceRef"}, {"chartRef"}, {"chart", "spec", "sourceRef"}} {
		add(specPath.Child(at...), sourceGroup, "")
	}
	addEach(specPath.Child("dependsOn"), s.Object.Ref.Group(), s.Object.Ref.Kind)
	addEach(specPath.Child("valuesFrom"), "", "")
	addEach(postBuildPath.Child("substituteFrom"), "", "")
	return needs
}

func (n need) reportNearMiss(cluster *gitops.Inventory) {
	for _, other := range cluster.List(n.key.GroupKind) {
		found := finding.MissingDependency.At(n.at.Child("name"), "the cluster gets no %s %s, so this is never ready",
			n.key.Kind, finding.Quote(strings.TrimPrefix(n.key.Namespace+"/"+n.key.Name, "/")))
		isBeside := other.Ref.Namespace == n.key.Namespace || other.Ref.Namespace == "" || n.key.Namespace == ""
		switch {
		case other.Ref.Key() == n.step.Object.Ref.Key():
		case isBeside && finding.IsTypo(n.key.Name, other.Ref.Name):
			n.step.Report(found.WithHint("did you mean %s?", finding.Quote(other.Ref.Name)))
			return
		// A ConfigMap or a Secret is often copied to other namespaces, and the bootstrap's source put there by hand.
		case other.Ref.Name == n.key.Name && n.key.Group != "" && n.key.Namespace != "flux-system" && !n.step.IsPartial:
			n.step.Report(found.WithHint("add namespace: %s", other.Ref.Namespace))
			return
		}
	}
}

func reportCycles(steps []*gitops.Step, dependencies map[object.Key][]need) {
	var path []object.Key
	isDone := map[object.Key]bool{}
	var visit func(object.Key)
	visit = func(key object.Key) {
		path = append(path, key)
		for _, n := range dependencies[key] {
			if start := slices.Index(path, n.key); start >= 0 {
				names := key.Name
				for _, each := range path[start:] {
					names += " → " + each.Name
				}
				n.step.Report(finding.SyncFailed.At(n.at.Child("name"), "these wait for each other, so none is applied: %s",
					names).WithHint("remove one of the dependencies"))
			} else if !isDone[n.key] {
				visit(n.key)
			}
		}
		path, isDone[key] = path[:len(path)-1], true
	}
	for _, s := range steps {
		if key := s.Object.Ref.Key(); !isDone[key] {
			visit(key)
		}
	}
}
