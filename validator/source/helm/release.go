// Package helm renders charts with Helm's own code, as each cluster would get them, and finds the line of the values
// or of the template that brought each rendered value.
package helm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

// A ReleaseSpec is a chart with its values, as some tool installs it.
type ReleaseSpec struct {
	// Chart is the path of a folder or an archive, which may be in the cache.
	Chart string
	// Root is the folder that the chart may not read outside of, if it is in no git checkout and not in the cache.
	// Empty stands for the chart's own.
	Root string
	// Name and Namespace are those of the chart and of the target, if empty.
	Name, Namespace string
	// Version, if set, replaces the chart's own.
	Version string
	// Values are laid over the chart's own, in order.
	Values []Layer
	// KubeVersion, if set, is what the templates are told in place of the target's, and APIs are added to its own.
	KubeVersion string
	APIs        []string
	// SkipsCRDs leaves out crds/, SkipsSchema values.schema.json, and SkipsDefaults values.yaml.
	SkipsCRDs, SkipsSchema, SkipsDefaults bool
	// IsStored says that Helm installs the release, and keeps it in a Secret. Otherwise it is rendered as by
	// helm template: it is never an upgrade, and lookup finds nothing.
	IsStored bool
	// StorageNamespace is where that Secret is, if not in Namespace.
	StorageNamespace string
	// HeedsOwners says that an install, or an upgrade, does not take over live objects, as under --take-ownership.
	HeedsOwners struct{ OnInstall, OnUpgrade bool }
	// Way is how the objects are applied. Empty stands for the target's or, for a stored release, either Helm.
	Way scope.Way

	// Unit is the name of the unit that the release is part of.
	Unit string
	// At is where the release is declared. It stands in for the lines of a chart that is packaged or downloaded.
	At object.Location
	// isAlone says that nobody has given values, or said that the chart is installed without any.
	isAlone bool
	// isUnnamed says that its name is a guess.
	isUnnamed bool
}

// A rendering is a release on one target. It is not modified once it is made.
type rendering struct {
	ReleaseSpec
	charts *Charts
	chart  *chart
	target render.Target
	job    worker.Job
	result *worker.Result
	// run does a variant of the job.
	run func(worker.Job) *worker.Result
	// with renders a variant of the release.
	with   func(values []Layer, isHelm3 bool) *rendering
	trials func() []trial
	// trace is made when the first finding needs a line.
	trace   func() *trace
	objects []*renderedObject
	// secrets are what messages must not quote.
	secrets func() secrets
	// hidden are those of them that were given as secrets, which its objects are shown without.
	hidden secrets
	// byHelm3 is the same release as Helm 3 renders it. On that one, byHelm4 is set if Helm 4 refuses the release.
	isHelm3 bool
	byHelm3 func() *rendering
	byHelm4 *rendering
	// disowned are the findings about live objects that are not the release's.
	disowned []finding.Finding
}

// Render returns the objects of a release. It is safe for concurrent use.
func (c *Charts) Render(ctx context.Context, release ReleaseSpec, target render.Target) render.Output {
	r := c.render(ctx, release, target, target.Way == scope.Helm3 && release.Way != scope.Helm4)
	if r.mayBeHelm3() && r.isRefused() && r.byHelm3().err() == nil {
		r.byHelm3().byHelm4, r.isAlone = r, false
		r = r.byHelm3()
	}
	output := render.Output{
		Files: slices.Clone(r.chart.files), Folders: r.chart.folders, Prunes: r.IsStored, Suits: r.suits, Report: r.report,
		Objects: r.makeObjects(), Err: r.err(),
	}
	r.checkOwners(ctx)
	for _, layer := range r.Values {
		if layer.File != "" {
			output.Files = append(output.Files, layer.File)
		}
	}
	return output
}

func (c *Charts) render(ctx context.Context, release ReleaseSpec, target render.Target, isHelm3 bool) *rendering {
	r := &rendering{ReleaseSpec: release, charts: c, chart: c.open(ctx, release.Chart, release.Root, nil), target: target}
	r.Name, r.isHelm3 = cmp.Or(r.Name, r.chart.releaseName()), isHelm3
	r.Namespace = cmp.Or(r.Namespace, target.Namespace, "default")
	if r.Way = cmp.Or(r.Way, target.Way); r.Way == "" && r.IsStored {
		r.Way = scope.Helm
	}
	r.run = func(job worker.Job) *worker.Result {
		return r.chart.Render(ctx, job, func(query worker.Query) ([]byte, error) { return r.lookup(ctx, query, job.Draw) })
	}
	r.trace, r.secrets = sync.OnceValue(r.makeTrace), sync.OnceValue(r.findSecrets)
	r.with = func(values []Layer, isHelm3 bool) *rendering {
		other := release
		other.Values = values
		return c.render(ctx, other, target, isHelm3)
	}
	r.byHelm3, r.trials = sync.OnceValue(func() *rendering { return r.with(r.Values, true) }), sync.OnceValue(r.makeTrials)
	r.render(ctx)
	r.objects = r.objectsOf(r.result)
	return r
}

func (r *rendering) render(ctx context.Context) {
	r.result = &worker.Result{}
	if r.chart.Failure != nil {
		r.result.Failures = []worker.Failure{*r.chart.Failure}
	}
	if r.chart.Failure != nil || r.chart.IsLibrary || r.hasBrokenLayer() {
		return
	}
	r.job = worker.Job{
		Name: r.Name, Namespace: r.Namespace, Version: r.Version, Revision: r.revision(ctx),
		KubeVersion: r.kubeVersion(), APIs: r.apisOn(r.target),
		IsHelm3: r.isHelm3, WithCRDs: !r.SkipsCRDs, IsStored: r.IsStored, SkipsSchema: r.SkipsSchema,
		HasCluster: r.IsStored && r.target.Live != nil, SkipsDefaults: r.SkipsDefaults, Values: r.forWorker(r.Values),
	}
	r.result = r.run(r.job)
	// On an upgrade, many charts insist on the password that lookup would find in a cluster.
	if failures := r.result.Failures; r.job.Revision > 1 && failures != nil && failures[0].Cause == worker.NotLookedUp {
		r.job.Revision = 1
		r.result = r.run(r.job)
	}
	if failures := r.result.Failures; failures != nil && !slices.ContainsFunc(failures, r.outlastsUnknowns) {
		r.job.SkipsSchema = true
		r.result = r.run(r.job)
	}
}

func (r *rendering) err() error {
	switch missing := r.missing(); {
	case len(missing) > 0:
		return errors.New("its dependency " + missing[0].Name + " is missing")
	case r.result.Failures != nil:
		return errors.New(r.result.Failures[0].Message)
	case r.hasBrokenLayer():
		return errors.New("its values cannot be read")
	case r.hasBrokenManifest(r.result):
		return errors.New("some of what it renders is no Kubernetes object")
	}
	return nil
}

func (r *rendering) hasBrokenManifest(result *worker.Result) bool {
	return slices.ContainsFunc(result.Manifests, func(m worker.Manifest) bool { return r.parse(m).isBroken })
}

// missing returns the dependencies that could not be had, unless the values turn them off.
func (r *rendering) missing() []missingDependency {
	return slices.DeleteFunc(slices.Clone(r.chart.missing), func(d missingDependency) bool {
		return r.result.Charts != nil && !slices.Contains(r.result.Absent, cmp.Or(d.Alias, d.Name))
	})
}

// isInDoubt reports whether the real release has values or templates that this one lacks.
func (r *rendering) isInDoubt() bool {
	return len(r.missing()) > 0 || slices.ContainsFunc(r.Values, func(layer Layer) bool { return layer.IsUnknown })
}

// suits reports whether another target would give the templates the same answers. The kinds that they
// define themselves make no difference: Helm installs those after it has rendered them.
func (r *rendering) suits(other render.Target) bool {
	if other.Schemas.Release != r.target.Schemas.Release || other.Cluster != r.target.Cluster ||
		other.Namespace != r.target.Namespace || other.Way != r.target.Way || other.IsUpgrade != r.target.IsUpgrade {
		return false
	}
	apis := r.apisOn(other)
	if r.result.Asked["*"] && !slices.Equal(apis, r.job.APIs) {
		return false
	}
	for api, was := range r.result.Asked {
		if _, is := slices.BinarySearch(apis, api); is && !was && !r.defines(api) {
			return false
		} else if _, had := slices.BinarySearch(r.job.APIs, api); had && !is {
			return false
		}
	}
	return !slices.ContainsFunc(r.objects, func(obj *renderedObject) bool {
		return r.needsNamespace(obj.ref, other.Schemas) != r.needsNamespace(obj.ref, r.target.Schemas)
	})
}

func (r *rendering) defines(api string) bool {
	return slices.ContainsFunc(r.objects, func(obj *renderedObject) bool { return slices.Contains(obj.apis, api) })
}

// kubeVersion has a patch release only where that is known.
func (r *rendering) kubeVersion() string {
	if _, err := schemas.ParseRelease(r.KubeVersion); err == nil {
		return strings.TrimPrefix(r.KubeVersion, "v")
	}
	if own, isOwn := strings.CutPrefix(r.target.Schemas.GitVersion, "v"+r.target.Schemas.Release.String()+"."); isOwn {
		return r.target.Schemas.Release.String() + "." + own
	}
	return r.target.Schemas.Release.String()
}

// apisOn returns them in order.
func (r *rendering) apisOn(target render.Target) []string {
	apis := r.charts.apisOf(target.Schemas)
	if r.APIs != nil || target.UsedAPIs != nil {
		apis = slices.Compact(slices.Sorted(slices.Values(slices.Concat(apis, r.APIs, target.UsedAPIs))))
	}
	return apis
}

// apisOf lists what a cluster serves, as .Capabilities does.
func (c *Charts) apisOf(set *schemas.Set) []string {
	return c.apis.Get(set, func() (apis []string) {
		for kind := range set.Kinds() {
			if kind.Served() {
				apis = append(apis, kind.APIVersion, kind.APIVersion+"/"+kind.Kind)
			}
		}
		slices.Sort(apis)
		return slices.Compact(apis)
	})
}
