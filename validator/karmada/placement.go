package karmada

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util/helper"
	"k8s.io/utils/ptr"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// propagation is what a propagation policy decides, worked out for one fleet.
type propagation struct {
	*policySpec
	// terms are tried in order. Each is an affinity followed by its overflow affinities.
	terms   [][]*boundAffinity
	weights []*boundAffinity
	// eligible holds the members that pass the filters which do not depend on the template, but for their taints.
	eligible, untolerated MemberSet
}

func (p *Policy) newPropagation() *propagation {
	result, placement := &propagation{policySpec: &p.spec}, p.spec.Placement
	placing := func(written affinity, at object.Path) *boundAffinity {
		a := p.addAffinity(written, at)
		a.places = true
		return a
	}
	for i, written := range placement.ClusterAffinities {
		term := []*boundAffinity{placing(written.ClusterAffinity, placementPath.Child("clusterAffinities").Item(i))}
		for j, overflow := range written.OverflowAffinities {
			term = append(term, placing(overflow.ClusterAffinity, term[0].at.Child("overflowAffinities").Item(j)))
		}
		result.terms = append(result.terms, term)
	}
	if len(result.terms) == 0 {
		only := placing(ptr.Deref(placement.ClusterAffinity, affinity{}), placementPath.Child("clusterAffinity"))
		result.terms = [][]*boundAffinity{{only}}
	}
	if preference := p.spec.weightPreference(); preference != nil {
		for i, entry := range preference.StaticWeightList {
			at := schedulingPath.Child("weightPreference", "staticWeightList").Item(i).Child("targetCluster")
			result.weights = append(result.weights, p.addAffinity(entry.TargetCluster, at))
		}
	}
	p.spec.PropagateDeps = p.spec.PropagateDeps || helper.ContainsServiceImport(p.spec.ResourceSelectors)
	return result
}

func (p *propagation) bind(f *Fleet) {
	p.eligible = f.Where(func(m *Member) bool {
		return m.Cluster == nil || (!m.deleted || !f.release.has(skipsDeletedMembers)) &&
			!slices.ContainsFunc(p.Placement.SpreadConstraints, func(c policyv1alpha1.SpreadConstraint) bool {
				return c.SpreadByField != "" && c.SpreadByField != clusterField && len(m.properties[string(c.SpreadByField)]) == 0
			})
	})
	tolerations := p.Placement.ClusterTolerations
	if !f.release.has(addsNoTolerations) {
		tolerations = slices.Concat(tolerations, formerTolerations)
	}
	p.untolerated = f.Where(func(m *Member) bool { return !m.toleratedBy(tolerations) })
}

// A placement is where one template goes.
type placement struct {
	// policy is the one that claims the template, if any does.
	policy *Policy
	// doc is the template with that claim.
	doc    object.Document
	shares []share
	// total counts the replicas, if isMeasured says that no interpreter has failed to.
	total                  int64
	isMeasured, isWorkload bool
	// isHeldUp says that scheduling stops short of a result, which leaves an older one in force.
	isHeldUp bool
	// notes are about the template, and doubts about the policy, whatever template it places.
	notes, doubts []Note
}

func (p *placement) members() (all MemberSet) {
	for _, each := range p.shares {
		all = all.Or(each.members)
	}
	return all
}

// Placed returns the members that the template goes to, or may go to, without running any override.
func (f *Fleet) Placed(t Template) MemberSet { return f.place(t, t.content(), nil).members() }

func (f *Fleet) place(t Template, doc object.Document, coverage *Coverage) *placement {
	ref := object.RefOf(doc)
	placed := &placement{policy: f.claimant(ref, doc, coverage)}
	reason := neverPropagated(ref, doc)
	placed.doc = doc
	if placed.policy != nil && (reason == "" || t.Binding != nil) {
		placed.doc = claimed(doc, placed.policy.ref)
	}
	switch {
	case t.Binding != nil:
		if (placed.policy != nil || len(items(t.Binding, "spec", "clusters")) > 0) && !f.measure(placed) {
			break
		}
		if placed.shares = f.bound(t.Binding, placed); isDivided(t.Binding) {
			f.warnIfUndivided(placed)
		}
	case reason != "":
		if placed.policy != nil && !isKarmadas(ref) {
			placed.notes = append(placed.notes,
				Note{Finding: finding.NotPlaced.At(nil, "%s selects it, but %s", placed.policy.ref, reason)})
		}
		if placed = (&placement{doc: doc, notes: placed.notes}); !isNamespace(ref) {
			return placed
		}
	case placed.policy != nil:
		f.schedule(placed, t)
	case !f.placed && !isNamespace(ref):
		placed.shares = []share{{members: f.all.Minus(t.Lacking)}}
		placed.passOver(f, ref, t.Lacking)
	}
	extra := t.RequiredOn
	if isNamespace(ref) && ref.Name != defaultNamespace && !isReserved(ref.Name) &&
		!strings.EqualFold(text(doc, "metadata", "labels", "namespace.karmada.io/skip-auto-propagation"), "true") {
		extra = f.all
	}
	if extra = extra.Minus(placed.members()); extra != NoMembers {
		placed.shares = append(placed.shares, share{members: extra})
	}
	return placed
}

func isNamespace(ref object.Ref) bool { return ref.APIVersion == "v1" && ref.Kind == "Namespace" }

func isReserved(namespace string) bool {
	return namespace == "karmada-system" || namespace == "karmada-cluster" ||
		strings.HasPrefix(namespace, "karmada-es-") || strings.HasPrefix(namespace, "kube-")
}

func isKarmadas(ref object.Ref) bool {
	area, isOurs := strings.CutSuffix(ref.Group(), ".karmada.io")
	return isOurs && slices.Contains([]string{"cluster", "policy", "work", "config", "networking", "autoscaling", "remedy",
		"apps"}, area)
}

// neverPropagated says why Karmada leaves the object alone whatever the policies are, or returns "".
func neverPropagated(ref object.Ref, doc object.Document) string {
	switch {
	case isReserved(ref.Namespace):
		return "Karmada by default propagates nothing from the namespace " + ref.Namespace
	case isKarmadas(ref), ref.Group() == "events.k8s.io", ref.APIVersion == "coordination.k8s.io/v1",
		ref.APIVersion == "v1" && ref.Kind == "Event":
		return "Karmada never propagates this kind"
	case text(doc, "metadata", "labels", "resourcetemplate.karmada.io/claimed-by") != "":
		return "its claimed-by label leaves it to another controller"
	}
	return ""
}

// claimant returns the one propagation policy that takes the template, or nil.
func (f *Fleet) claimant(ref object.Ref, doc object.Document, coverage *Coverage) *Policy {
	matches := f.propagation.matching("", doc, coverage)
	if ref.Namespace != "" {
		matches = append(matches, f.propagation.matching(ref.Namespace, doc, coverage)...)
	}
	matches = slices.DeleteFunc(matches, func(m match) bool {
		return text(m.policy.Object.Content, "metadata", "deletionTimestamp") != ""
	})
	if len(matches) == 0 {
		return nil
	}
	// A claim that was made before stays, though a better policy has come since. A namespaced one counts first.
	for _, m := range slices.Backward(matches) {
		if isClaimedBy(doc, m.policy.ref) {
			return m.policy
		}
	}
	return slices.MinFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.policy.ref.Namespace, a.policy.ref.Namespace),
			cmp.Compare(b.policy.spec.Priority, a.policy.spec.Priority),
			cmp.Compare(b.specificity, a.specificity), cmp.Compare(a.policy.ref.Name, b.policy.ref.Name))
	}).policy
}

func (f *Fleet) schedule(placed *placement, t Template) {
	policy, ref := placed.policy, object.RefOf(placed.doc)
	for i, name := range policy.spec.DependentOverrides {
		wanted := policy.ref
		wanted.Kind, wanted.Name = strings.Replace(wanted.Kind, "Propagation", "Override", 1), name
		if f.policies[wanted] == nil {
			placed.refuse(specPath.Child("dependentOverrides").Item(i), "it waits for "+wanted.String()+", which is missing")
			placed.notes[len(placed.notes)-1].AwaitsMore, placed.isHeldUp = true, true
			return
		}
	}
	if placed.isHeldUp = !f.measure(placed); placed.isHeldUp {
		return
	}
	chosen, lacking, obstacle := f.choose(placed, t)
	placed.passOver(f, ref, lacking)
	if chosen == NoMembers {
		if lacking == NoMembers {
			placed.refuse(placementPath, obstacle)
		}
		return
	}
	if name := policy.spec.SchedulerName; name != "" && name != "default-scheduler" {
		placed.doubt(specPath.Child("schedulerName"), "another scheduler decides the placement")
	}
	if placed.shares = f.divide(placed, chosen); policy.spec.divides() {
		f.warnIfUndivided(placed)
	}
}

// choose returns the members that the scheduler takes or may take, and those that it passes over
// only for lack of the API. If it takes none, obstacle says why.
func (f *Fleet) choose(placed *placement, t Template) (chosen, lacking MemberSet, obstacle string) {
	p := placed.policy.propagation
	byCapacity := placed.isWorkload && p.byCapacity()
	// A member that has the template already is not asked for its taints or its APIs.
	holding, _ := f.listedIn(items(t.Outdated, "spec", "clusters"))
	unserved := t.Lacking
	if f.release.has(keepsUnservedMembers) {
		unserved = unserved.Minus(holding)
	}
	for _, term := range p.terms {
		wanted := term[0].members
		if byCapacity {
			for _, overflow := range term[1:] {
				wanted = wanted.Or(overflow.members)
			}
		}
		candidates := wanted.And(p.eligible).Minus(p.untolerated.Minus(holding))
		lacking, candidates = lacking.Or(candidates.And(unserved)), candidates.Minus(unserved)
		switch {
		case wanted == NoMembers:
			obstacle = "no member matches the affinity"
		case candidates == NoMembers:
			obstacle = "the members that match (" + listed(f.names(wanted)) +
				") have a taint that is not tolerated, or lack a field to spread by"
		default:
			if obstacle = f.spread(placed, candidates); obstacle == "" {
				chosen = chosen.Or(candidates)
			}
			placed.isHeldUp = chosen == NoMembers
		}
		// A term may turn out to have no room, or a member with no Cluster to be unfit.
		if chosen != NoMembers && !byCapacity && !f.inferred {
			break
		}
	}
	if f.inferred && len(p.terms) > 1 {
		placed.doubt(placementPath.Child("clusterAffinities"),
			"which term wins depends on the Clusters, which are not in the input")
	}
	return chosen, lacking, obstacle
}

// spread says why the candidates cannot meet the spread constraints, or returns "".
func (f *Fleet) spread(placed *placement, candidates MemberSet) (obstacle string) {
	constraints := placed.policy.spec.Placement.SpreadConstraints
	if len(constraints) == 0 || placed.policy.spec.byStaticWeight() {
		return ""
	}
	by := map[string]policyv1alpha1.SpreadConstraint{}
	for _, constraint := range constraints {
		by[spreadField(string(constraint.SpreadByField), constraint.SpreadByLabel)] = constraint
	}
	regions := map[string]int{}
	for member := range f.In(candidates) {
		regions[strings.Join(member.properties[regionField], "")]++
	}
	cluster, byCluster := by[clusterField]
	region, byRegion := by[regionField]
	switch {
	case !byCluster:
		return "the scheduler cannot spread by label"
	case byRegion && region.MaxGroups == 0, !byRegion && cluster.MaxGroups == 0:
		return "a spread constraint with no maxGroups selects no member"
	case !f.inferred && candidates.Len() < cluster.MinGroups:
		return "minGroups asks for " + finding.Count(cluster.MinGroups, "member") + ", more than there are to choose from"
	case !f.inferred && len(regions) < region.MinGroups:
		return "minGroups asks for " + finding.Count(region.MinGroups, "region") + ", more than there are to choose from"
	case !f.inferred && byRegion && sumOfLargest(regions, region.MaxGroups) < cluster.MinGroups:
		return "minGroups asks for " + finding.Count(cluster.MinGroups, "member") + ", more than there are in any " +
			finding.Count(region.MaxGroups, "region")
	case cluster.MaxGroups < candidates.Len(), byRegion && len(regions) > max(region.MinGroups, 1):
		placed.doubt(placementPath.Child("spreadConstraints"),
			"the scheduler picks some of the members by their free capacity")
	}
	return ""
}

func sumOfLargest(sizes map[string]int, count int) (sum int) {
	for _, size := range slices.Sorted(maps.Values(sizes))[max(len(sizes)-max(count, 0), 0):] {
		sum += size
	}
	return sum
}

func (p *placement) refuse(at object.Path, reason string) {
	p.notes = append(p.notes,
		Note{Finding: finding.NotPlaced.At(nil, "it reaches no member: %s", reason), Policy: p.policy.Object, At: at})
}

func (p *placement) doubt(at object.Path, reason string) {
	p.doubts = append(p.doubts, p.policy.note(finding.Unpredictable.At(at,
		"%s, so every candidate is checked, with the template's total of replicas", reason)))
}

func (p *placement) passOver(f *Fleet, ref object.Ref, lacking MemberSet) {
	if lacking == NoMembers {
		return
	}
	found := PassedOver(ref)
	p.notes = append(p.notes, Note{Finding: found, At: found.Path, Members: slices.Collect(f.In(lacking))})
}

// PassedOver is the warning for members that would get the template if they served its API.
func PassedOver(ref object.Ref) finding.Finding {
	found := finding.MemberLacksAPI.At(object.NewPath("apiVersion"),
		"Karmada silently passes over members that do not serve %s %s", ref.APIVersion, ref.Kind)
	found.Object = ref
	return found.WithHint("give them the API, or exclude them in the placement")
}
