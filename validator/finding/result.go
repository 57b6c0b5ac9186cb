package finding

import (
	"cmp"
	"slices"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Result is all that a run has to report. Its lists are in a fixed order and never nil.
type Result struct {
	Summary  Totals    `json:"summary"`
	Findings []Finding `json:"findings"`
	// Skipped is what was left out on purpose; it does not change the exit code.
	Skipped []Gap `json:"skipped"`
	// Incomplete is what should have been checked and could not be.
	Incomplete []Gap `json:"incomplete"`
	// Clusters are those of the settings file, of Flux and of Argo CD.
	Clusters []ClusterSummary `json:"clusters,omitempty"`
	// Members are the clusters of a Karmada fleet.
	Members []MemberSummary `json:"members,omitempty"`
	// Upgrades say, after a scan, how far each cluster can move.
	Upgrades []Upgrade `json:"upgrades,omitempty"`
	// Changes are what `diff` found, by cluster.
	Changes []Change `json:"changes,omitempty"`
	// Checked lists every object, when Collector.ListChecked asked for that.
	Checked []Checked `json:"-"`
}

// Totals count a result.
type Totals struct {
	Objects int `json:"objects"`
	// Unchecked counts those of Objects that had no schema.
	Unchecked int `json:"unchecked"`
	Errors    int `json:"errors"`
	Warnings  int `json:"warnings"`
	Infos     int `json:"infos"`
	// Ignored counts the findings that the user's ignores took out.
	Ignored int `json:"ignored,omitempty"`
	// Accepted counts those of the skipped that would be incomplete but for the user's ignores.
	Accepted int `json:"accepted,omitempty"`
	// InBase counts the findings and gaps that --only-new took out.
	InBase int `json:"inBase,omitempty"`
}

// A Gap is something that was not checked.
type Gap struct {
	// Source is a file, a kind, a cluster or an object.
	Source string `json:"source"`
	Reason string `json:"reason"`
	// Objects counts the objects that it concerns, and Files names theirs. A gap may concern none, as an unreadable file
	// does.
	Objects int      `json:"objects,omitempty"`
	Files   []string `json:"files,omitempty"`
	// Object is the one that it is about, if any, until the gaps of several are added up.
	Object object.Ref `json:"-"`
	// Remote is the address of the source for want of which it is, if any. IsUncached says that --fetch would get that.
	Remote     string `json:"-"`
	IsUncached bool   `json:"-"`

	// isAccepted says that it would be incomplete but for the user's ignores.
	isAccepted bool
}

// NotKubernetes is the reason of a file that is skipped for having no object.
const NotKubernetes = "not a Kubernetes object"

// NotCached says why a gap is there that a download would close.
const NotCached = "it is not in the cache: add --fetch, or give a local copy with --source"

// Gaps says what was not checked of one object.
type Gaps struct {
	Skipped, Incomplete []Gap
	// NoSchema says that nothing of it was.
	NoSchema bool
}

// Join returns the gaps of both, each once.
func (g Gaps) Join(other Gaps) Gaps {
	join := func(gaps, others []Gap) []Gap {
		for _, gap := range others {
			if !slices.ContainsFunc(gaps, func(known Gap) bool { return known.compare(gap) == 0 }) {
				gaps = append(slices.Clip(gaps), gap)
			}
		}
		return gaps
	}
	return Gaps{join(g.Skipped, other.Skipped), join(g.Incomplete, other.Incomplete), g.NoSchema || other.NoSchema}
}

func (g Gap) compare(other Gap) int {
	return cmp.Or(cmp.Compare(g.Source, other.Source), cmp.Compare(g.Reason, other.Reason))
}

// A ClusterSummary sums up what one cluster gets. A finding counts for each cluster that it is on.
type ClusterSummary struct {
	Cluster   string `json:"cluster"`
	Objects   int    `json:"objects"`
	Unchecked int    `json:"unchecked"`
	Errors    int    `json:"errors"`
	Warnings  int    `json:"warnings"`
	// Unrendered counts its units of which some objects are missing, and so not among Objects.
	Unrendered int `json:"unrendered"`
}

// A MemberSummary sums up what one cluster of a fleet gets.
type MemberSummary struct {
	TargetRef
	Deliveries int `json:"deliveries"`
	Errors     int `json:"errors"`
	Warnings   int `json:"warnings"`
}

// Checked is an object that a run looked at.
type Checked struct {
	Object object.Ref
	// File is empty for a live object, and Cluster for one from a file.
	File, Cluster string
}
