// Package worker runs Helm's own code in another process of this program. A chart is someone else's program, and
// only a process can be stopped when it loops or inflates.
package worker

import "github.com/fleetvet/fleetvet/validator/object"

// Files are a chart as it was read. A worker opens no file itself.
type Files struct {
	// Path tells the chart from the others of a release.
	Path string
	// Archive is the packaged chart, or else Loose holds the files of its folder.
	Archive   []byte
	Loose     map[string][]byte
	Subcharts []*Files
}

// A Summary is what a chart says of itself.
type Summary struct {
	Name, Version string
	IsLibrary     bool
	// Missing are the dependencies that are not among its subcharts, at their locked versions.
	Missing []Dependency
	Failure *Failure
}

// A Dependency is an entry of Chart.yaml.
type Dependency struct {
	Name, Alias, Version, Repository string
}

// A Job is one rendering of a chart.
type Job struct {
	Name, Namespace string
	// Version, if set, replaces the chart's own.
	Version string
	// Revision is 1 for an install.
	Revision int
	Values   []Values
	// KubeVersion may lack its patch release, and APIs are what it serves, as .Capabilities lists it.
	KubeVersion                       string
	APIs                              []string
	IsHelm3, WithCRDs, IsStored       bool
	SkipsSchema, HasCluster, IsTraced bool
	// SkipsDefaults leaves out the values.yaml of the chart itself.
	SkipsDefaults bool
	// Draw picks the stand-ins for what is random: 0 or 1.
	Draw int
}

// Values are one layer: a JSON object, or else the text of a --set.
type Values struct {
	JSON               []byte
	Set                string
	IsString, IsSecret bool
}

// A Result is what became of a job.
type Result struct {
	// Manifests are in the order of their names, after the CRDs.
	Manifests []Manifest
	// Failures, if any, are why there are no manifests.
	Failures  []Failure
	Unchecked []UncheckedSchema
	// Asked holds each API that a template has asked about, with the answer. "*" stands for all.
	Asked map[string]bool
	// Charts are those that are turned on, parents first, and Absent the names of such that are missing.
	Charts []Subchart
	Absent []string
	// Names holds the name of each chart, by the Path of its files.
	Names  map[string]string
	Unread []UnreadValue
	// Floats are the numbers among the values that may not be printed as they are written.
	Floats   []Float
	IsRandom bool
	// StoredSize is the size of the release's record if that is too large for a Secret, and else 0.
	StoredSize int
	// Values is JSON: all that the templates were given. It is set with a trace.
	Values []byte
	// Slips are set with a trace or a failure.
	Slips []Slip
}

// An Origin is a file within the Files of that Path.
type Origin struct{ Path, Name string }

// A Position is a place in a chart. Line is 0 if it is not known.
type Position struct {
	Origin
	Line, Column int
}

// A Manifest is the output of one template, or a file of crds/.
type Manifest struct {
	Origin
	// Template is Helm's name for it, which tells the aliases of a subchart apart.
	Template string
	Text     string
	IsCRD    bool
	// Pieces add up to Text, if the job is traced.
	Pieces []Piece
}

// A Piece is what a stretch of text, or an action, has printed.
type Piece struct {
	Position
	Text     string
	IsAction bool
	// Reads are the values that the action has used, and Calls what each template that it included has printed.
	Reads []object.Path
	Calls [][]Piece
}

// A Subchart is a chart's values.yaml, and where that lies among the values of the release.
type Subchart struct {
	Values Origin
	Prefix object.Path
}

// An UnreadValue is a value that no template reads, whatever the other values are.
type UnreadValue struct {
	Path object.Path
	// Meant is the key, or the path, that the chart reads in its place.
	Meant string
}

// A Slip is a value that may be a mistake: its key is a typo for Meant or, without that, it is a text that turns a
// switch on, as "false" does.
type Slip struct {
	Path  object.Path
	Meant string
}

// A Float is a value, with the text that a template makes of it.
type Float struct {
	Path    object.Path
	Printed string
}

// An UncheckedSchema is a chart's schema of values that refers to an address, which cannot be read.
type UncheckedSchema struct{ Chart, Address, Cause string }

// A Failure is why Helm gives up. Its message holds no value that may end in a Secret.
type Failure struct {
	Cause   Cause
	Message string
	At      Position
	// Key is the one in Chart.yaml that is at fault, if any.
	Key string
	// IsSyntax says that a template cannot be parsed.
	IsSyntax bool
	// Value is the one at fault, and Reads are those that the failing action has used.
	Value object.Path
	Reads []object.Path
}

// A Cause is a kind of failure.
type Cause int

// The causes.
const (
	// Broken is for a chart that no values can mend.
	Broken Cause = iota
	// Refused is for a value that the chart cannot use, and Needed for one that it lacks or asks for.
	Refused
	Needed
	// Incompatible is for a release of Kubernetes that the chart rules out.
	Incompatible
	// NotLookedUp is for a value that is needed where lookup had no cluster to ask.
	NotLookedUp
	// Unknown is for what is no fault of the chart's, or is not known to be one.
	Unknown
)

// A Query is a template's call of lookup, or else asks for the schema at a URL.
type Query struct {
	object.Ref
	URL string
}

// A request asks for a summary, unless it has a job or unpacks.
type request struct {
	Chart uint64
	// Files is nil if the worker has the chart already. It forgets all but those of Keep.
	Files            *Files
	Keep             []uint64
	Job              *Job
	IsBrief, Unpacks bool
}

// A reply has one of its fields set. After a Query, the worker waits for an answer.
type reply struct {
	Summary  *Summary
	Result   *Result
	Query    *Query
	Unpacked map[Origin][]byte
}

type answer struct {
	JSON  []byte
	Error string
}
