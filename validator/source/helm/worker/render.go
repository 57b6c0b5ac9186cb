package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A rendering is the work on one job, in the order of helm install.
type rendering struct {
	*loaded
	Job
	Result
	ask func(Query) (map[string]any, error)
	// chart has the subcharts that are turned on, and templates all of their templates, by Helm's names.
	chart     *chart.Chart
	templates map[string]*common.File
	// given are the user's values, and values those with the chart's own.
	given, values map[string]any
	// tracer is nil unless the job is traced.
	tracer *tracer
	// lookupError is why the cluster gave no answer.
	lookupError error
}

func (l *loaded) render(job Job, ask func(Query) (map[string]any, error)) *Result {
	r := &rendering{loaded: l, Job: job, ask: ask, templates: map[string]*common.File{}}
	if l.failure != nil {
		return &Result{Failures: []Failure{*l.failure}}
	}
	r.Names = l.names
	top, err := r.prepare()
	if err != nil {
		r.Failures = append(r.Failures, Failure{Cause: Refused, Message: err.Error()})
	}
	if r.Failures == nil {
		r.execute(top)
	}
	if r.Failures != nil || r.IsTraced {
		r.Slips = r.slips()
	}
	if r.Failures != nil {
		r.hideSecrets()
	}
	return &r.Result
}

// prepare returns what the templates are given.
func (r *rendering) prepare() (top common.Values, err error) {
	if r.given, err = merge(r.Job.Values); err != nil {
		return nil, err
	}
	if r.chart = copyOf(r.root); r.Version != "" {
		r.chart.Metadata.Version = r.Version
	}
	if r.IsHelm3 {
		keepFirstDocuments(r.chart)
	}
	if r.SkipsDefaults {
		r.chart.Values = map[string]any{}
	}
	if err := chartutil.ProcessDependencies(r.chart, r.given); err != nil {
		return nil, err
	}
	r.list(r.chart, nil)
	options := common.ReleaseOptions{
		Name: r.Name, Namespace: r.Namespace, Revision: r.Revision, IsInstall: r.Revision == 1, IsUpgrade: r.Revision > 1,
	}
	if top, err = util.ToRenderValuesWithSchemaValidation(r.chart, r.given, options, nil, true); err != nil {
		return nil, err
	}
	if r.IsHelm3 {
		if top["Values"], err = coalesceAsHelm3(r.chart, r.given); err != nil {
			return nil, err
		}
	}
	values, _ := top["Values"].(common.Values)
	r.values, top["Capabilities"] = values, r.capabilities()
	if !r.SkipsSchema {
		r.checkSchemas(r.chart, nil)
	}
	if r.Unread = r.unread(); r.IsTraced || r.Failures != nil {
		r.Result.Values, err = json.Marshal(r.values)
	}
	r.Floats = floatsIn(r.values)
	return top, err
}

func merge(layers []Values) (merged map[string]any, err error) {
	merged = map[string]any{}
	for _, layer := range layers {
		var values map[string]any
		switch {
		case layer.JSON != nil:
			err = json.Unmarshal(layer.JSON, &values)
			merged = loader.MergeMaps(merged, values)
		case layer.IsString:
			err = strvals.ParseIntoString(layer.Set, merged)
		default:
			err = strvals.ParseInto(layer.Set, merged)
		}
		if key, _, _ := strings.Cut(layer.Set, "="); err != nil { // which may quote the value
			return nil, fmt.Errorf("%s cannot be set: its path does not fit the values before it", key)
		}
	}
	return merged, nil
}

func (r *rendering) list(c *chart.Chart, prefix object.Path) {
	r.Charts = append(r.Charts, Subchart{r.fileOf(c, chartutil.ValuesfileName), prefix})
	for _, file := range c.Templates {
		r.templates[path.Join(c.ChartFullPath(), file.Name)] = file
	}
	for _, absent := range missing(c) {
		r.Absent = append(r.Absent, absent.Name)
	}
	for _, sub := range c.Dependencies() {
		r.list(sub, prefix.Child(sub.Name()))
	}
}

func (r *rendering) execute(top common.Values) {
	functions := standIns(r.Draw, &r.IsRandom)
	if functions["lookup"] = r.lookup; r.IsTraced {
		r.tracer = newTracer(r)
		maps.Copy(functions, r.tracer.functions())
	}
	texts, err := engine.Engine{CustomTemplateFuncs: template.FuncMap(functions)}.
		RenderWithContext(context.Background(), r.chart, top)
	if err != nil {
		r.Failures = []Failure{r.explain(err)}
		return
	}
	var size outputSize
	for _, crd := range r.chart.CRDObjects() {
		if r.WithCRDs {
			size.add(string(crd.File.Data))
			made := Manifest{Origin: r.origins[crd.File], Text: string(crd.File.Data), IsCRD: true}
			r.Manifests = append(r.Manifests, made)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if size.add(texts[name]); !strings.HasSuffix(name, "NOTES.txt") && strings.TrimSpace(texts[name]) != "" {
			r.Manifests = append(r.Manifests,
				Manifest{r.origins[r.templates[name]], name, texts[name], false, r.tracer.piecesOf(name)})
		}
	}
	if excess := size.excess(); excess != "" {
		r.Manifests, r.Failures = nil, []Failure{{Cause: Unknown, Message: "it renders over the limit of " + excess}}
	} else if r.IsStored && !r.IsTraced {
		r.StoredSize = excessSize(r.chart, r.given, texts)
	}
}

func (r *rendering) lookup(apiVersion, kind, namespace, name string) (found map[string]any, err error) {
	if !r.HasCluster {
		r.tracer.noteBlindLookup()
		return map[string]any{}, nil
	}
	r.IsRandom = r.IsRandom || kind == "Secret" // whose values are stand-ins
	ref := object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
	found, r.lookupError = r.ask(Query{Ref: ref})
	return found, r.lookupError
}

// capabilities has the fields of Helm's own, whose list of APIs cannot tell what it was asked.
type capabilities struct {
	KubeVersion common.KubeVersion
	APIVersions apiVersions
	HelmVersion any
}

type apiVersions []string

// asked is the current job's Result.Asked: to a template, APIVersions must be a plain list.
var asked map[string]bool

// Has is for templates.
func (v apiVersions) Has(api string) bool {
	asked[api] = slices.Contains(v, api)
	return asked[api]
}

func (r *rendering) capabilities() *capabilities {
	r.Asked = map[string]bool{}
	asked = r.Asked
	for _, file := range r.templates {
		if bytes.Count(file.Data, []byte(".APIVersions")) > bytes.Count(file.Data, []byte(".APIVersions.Has")) {
			asked["*"] = true
		}
	}
	apis := slices.Clone(r.APIs)
	if r.WithCRDs {
		apis = append(apis, r.apisOfCRDs()...) // Helm installs those first
	}
	helm := common.DefaultCapabilities.HelmVersion
	if helm.Version += ".0"; r.IsHelm3 {
		helm.Version = helm3Version
	}
	return &capabilities{r.kubeVersion(), apis, helm}
}

// kubeVersion gives a target whose patch release is not known the benefit of the doubt.
func (r *rendering) kubeVersion() common.KubeVersion {
	wanted := r.chart.Metadata.KubeVersion
	for patch := range 40 {
		text := "v" + r.KubeVersion
		if strings.Count(text, ".") < 2 {
			text += fmt.Sprint(".", patch)
		}
		version, err := common.ParseKubeVersion(text)
		if err == nil && (wanted == "" || chartutil.IsCompatibleRange(wanted, version.String())) {
			return *version
		}
	}
	r.Failures = append(r.Failures, Failure{
		Cause: Incompatible, Key: "kubeVersion", At: Position{Origin: r.fileOf(r.chart, chartutil.ChartfileName)},
		Message: fmt.Sprintf("the chart needs Kubernetes %s, so Helm refuses to install it on %s", wanted, r.KubeVersion),
	})
	return common.KubeVersion{}
}

// floatsIn finds the numbers that are printed with an exponent, and those that may have lost a zero, as 1.10 does.
func floatsIn(values map[string]any) (floats []Float) {
	var walk func(path object.Path, value any)
	walk = func(path object.Path, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				walk(append(path, object.PathStep{Key: key}), child)
			}
		case []any:
			for i, item := range value {
				walk(append(path, object.PathStep{Index: i, IsIndex: true}), item)
			}
		case float64:
			printed, key := fmt.Sprint(value), strings.ToLower(path.Last().Key)
			if strings.Contains(printed, "e+") || strings.HasSuffix(key, "tag") || strings.HasSuffix(key, "version") {
				floats = append(floats, Float{slices.Clone(path), printed})
			}
		}
	}
	walk(make(object.Path, 0, 16), values)
	slices.SortFunc(floats, func(a, b Float) int { return a.Path.Compare(b.Path) })
	return floats
}
