package argocd

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	jsonpatch "github.com/evanphx/json-patch/v5"
	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
	"github.com/fleetvet/fleetvet/validator/source/kustomize"
	"github.com/fleetvet/fleetvet/validator/source/render"
)

type applicationSpec struct {
	Project     string      `json:"project"`
	Destination destination `json:"destination"`
	SyncPolicy  struct {
		Automated struct {
			Prune bool `json:"prune"`
		} `json:"automated"`
		SyncOptions []string `json:"syncOptions"`
	} `json:"syncPolicy"`
}

type sourceSpec struct {
	RepoURL        string        `json:"repoURL"`
	Path           string        `json:"path"`
	Chart          string        `json:"chart"`
	TargetRevision string        `json:"targetRevision"`
	TagPrefix      string        `json:"tagPrefix"`
	Ref            string        `json:"ref"`
	Directory      directorySpec `json:"directory"`
	Helm           helmSpec      `json:"helm"`
	Kustomize      kustomizeSpec `json:"kustomize"`
	Plugin         *struct {
		Name string `json:"name"`
	} `json:"plugin"`
}

// An application is one being followed.
type application struct {
	*gitops.Step
	applicationSpec
	// refs holds the sources that others take values from.
	refs map[string]sourceSpec
}

// A source is one of an application's, at a path of it.
type source struct {
	*application
	sourceSpec
	at object.Path
	// written is the source as a document. in and folder are set once it is found.
	written object.Document
	in      gitops.Folder
	folder  string
}

func sourcesOf(obj *object.Object) (paths []object.Path) {
	for i := range object.Field[[]any](obj.Content, "spec", "sources") {
		paths = append(paths, specPath.Child("sources").Item(i))
	}
	for _, at := range []object.Path{specPath.Child("source"), specPath.Child("sourceHydrator", "drySource")} {
		if value, _ := at.Get(obj.Content); paths == nil && value != nil {
			paths = append(paths, at)
		}
	}
	return paths
}

func applyApplication(s *gitops.Step) {
	spec, ok := gitops.Decode[applicationSpec](s, s.Object.Content["spec"])
	if !ok {
		return
	}
	app := &application{s, spec, map[string]sourceSpec{}}
	s.Namespace = spec.Destination.Namespace
	if s.Destination, s.Syncs = spec.Destination.cluster(s), true; s.Destination == "" {
		s.HomeName = ownName
	}
	if spec.Destination.Name != "" && spec.Destination.Server != "" {
		s.Report(finding.SyncFailed.At(specPath.Child("destination", "server"),
			"Argo CD refuses a destination that has both a name and a server").WithHint("remove one of them"))
	}
	var sources []*source
	for _, at := range sourcesOf(s.Object) {
		written, _ := at.Get(s.Object.Content)
		each := &source{application: app, at: at, written: object.Field[object.Document](written)}
		if each.sourceSpec, ok = gitops.Decode[sourceSpec](s, written); !ok {
			return
		}
		if sources = append(sources, each); each.Ref != "" {
			app.refs["$"+each.Ref] = each.sourceSpec
		}
	}
	for _, each := range sources {
		each.apply()
	}
}

func (s *source) apply() {
	switch {
	case !s.hasUsableTool():
	case s.Chart != "" || strings.HasPrefix(s.RepoURL, "oci://") && filepath.Join(".", s.Path) == "." && s.Ref == "":
		s.applyRemoteChart()
	case s.Path == "" && (s.Ref != "" || s.RepoURL == ""):
	case !s.find() || !s.hasUsableTool(): // the folder may have added settings
	case s.hasSettingsFor("helm"):
		s.applyChart(s.folder)
	case s.hasSettingsFor("kustomize"):
		s.applyKustomization()
	case s.hasSettingsFor("directory"):
		s.applyDirectory()
	case kustomize.IsIn(s.in.Files, s.folder):
		s.applyKustomization()
	case s.exists(filepath.Join(s.folder, "Chart.yaml")):
		s.applyChart(s.folder)
	default:
		s.applyDirectory()
	}
}

// hasUsableTool reports false if the step has to stop.
func (s *source) hasUsableTool() bool {
	tools := slices.DeleteFunc([]string{"kustomize", "helm", "directory", "plugin"}, func(tool string) bool {
		return !s.hasSettingsFor(tool)
	})
	if len(tools) > 1 {
		s.Fail(finding.SyncFailed.At(s.at.Child(tools[1]), "Argo CD refuses a source with settings for both %s and %s",
			tools[0], tools[1]).WithHint("remove one of them"))
	} else if s.Plugin != nil {
		name := finding.Quote(cmp.Or(s.Plugin.Name, "that it asks for"))
		s.Incomplete("fleetvet does not run the plugin " + name + gitops.CheckOutput)
	}
	return len(tools) <= 1 && s.Plugin == nil
}

// modifiers only say how another setting for Kustomize is applied.
var modifiers = []string{
	"commonAnnotationsEnvsubst", "forceCommonAnnotations", "forceCommonLabels", "labelIncludeTemplates",
	"labelWithoutSelector",
}

// hasSettingsFor reports whether the source chooses a tool. Argo CD drops settings that are all empty, or modifiers.
func (s *source) hasSettingsFor(tool string) bool {
	for key, value := range object.Field[object.Document](s.written, tool) {
		if isSet(value) && !slices.Contains(modifiers, key) {
			return true
		}
	}
	return tool == "plugin" && s.Plugin != nil
}

// isSet reports whether a value holds anything but empty strings and false.
func isSet(settings any) (isSet bool) {
	object.Walk(settings, func(_ object.Path, value any) {
		isSet = isSet || !object.IsCollection(value) && value != nil && value != "" && value != false
	})
	return isSet
}

func (s *source) exists(path string) bool {
	_, err := s.Files.Stat(path)
	return err == nil
}

// open finds the repository that a source reads a path of. If it reports false, the step has to stop.
func open(s *gitops.Step, of sourceSpec, path string) (gitops.Folder, bool) {
	url, revision := of.RepoURL, of.TargetRevision
	_, notVersion := semver.NewVersion(revision)
	_, notRange := semver.NewConstraint(revision)
	isRange := revision != "" && notVersion != nil && notRange == nil
	if notVersion == nil {
		revision = of.TagPrefix + revision
	}
	return s.Open(gitops.Remote{URL: url, Revision: revision, Fetch: func() (string, error) {
		if strings.HasPrefix(url, "oci://") {
			return s.Fetcher.Artifact(s.Context, fetch.Artifact{URL: url, Version: of.TargetRevision, IsRange: isRange})
		}
		return s.Fetcher.Repository(s.Context,
			fetch.Repository{URL: url, Ref: revision, IsRange: isRange, TagPrefix: of.TagPrefix, AllowsShortCommit: true})
	}}, path)
}

// find looks for the source's folder, and takes in the settings that are kept there.
func (s *source) find() (ok bool) {
	if filepath.IsAbs(s.Path) {
		s.Fail(finding.SyncFailed.At(s.at.Child("path"), "Argo CD takes no absolute path").WithHint("drop the first /"))
		return false
	}
	if s.in, ok = open(s.Step, s.sourceSpec, s.Path); !ok {
		return false
	}
	if s.folder, ok = s.Locate(s.in, s.Path, s.at.Child("path")); !ok {
		return false
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + s.Object.Ref.Name + ".yaml"} {
		path := filepath.Join(s.folder, name)
		if !s.exists(path) || !s.in.Holds(path) {
			continue
		}
		s.Take(path)
		for _, overrides := range s.Original(path).Values() {
			s.written = merged(s.written, overrides.Content)
		}
		spec, ok := gitops.Decode[sourceSpec](s.Step, s.written)
		if s.Directory, s.Helm, s.Kustomize, s.Plugin = spec.Directory, spec.Helm, spec.Kustomize, spec.Plugin; !ok {
			return false
		}
	}
	return true
}

// key holds what goes into the source's unit, besides its files.
func (s *source) key() string {
	written, _ := json.Marshal(s.written) // it was decoded from JSON
	return s.folder + string(written)
}

// merged lays a JSON merge patch over a document.
func merged(doc object.Document, patch any) (result object.Document) {
	before, _ := json.Marshal(doc) // both were decoded from JSON
	change, _ := json.Marshal(patch)
	if after, err := jsonpatch.MergePatch(before, change); err != nil || k8sjson.Unmarshal(after, &result) != nil ||
		result == nil {
		return doc
	}
	return result
}

// anyCommit stands for the one that is synced.
const anyCommit = "c0ffee0c0ffee0c0ffee0c0ffee0c0ffee0c0ffe"

// expand fills in Argo CD's build environment.
func (s *source) expand(text string) string {
	return os.Expand(text, func(name string) string {
		return map[string]string{
			"$": "$", "ARGOCD_APP_NAME": s.Object.Ref.Name, "ARGOCD_APP_NAMESPACE": s.applicationSpec.Destination.Namespace,
			"ARGOCD_APP_PROJECT_NAME": s.Project, "ARGOCD_APP_REVISION": anyCommit,
			"ARGOCD_APP_REVISION_SHORT": anyCommit[:7], "ARGOCD_APP_REVISION_SHORT_8": anyCommit[:8],
			"ARGOCD_APP_SOURCE_REPO_URL": fetch.Shown(s.RepoURL), "ARGOCD_APP_SOURCE_PATH": s.Path,
			"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
		}[name]
	})
}

// synced returns an output as the application's sync applies it.
func (a *application) synced(output render.Output) gitops.RenderFunc {
	namespace := a.applicationSpec.Destination.Namespace
	output.Prunes = a.SyncPolicy.Automated.Prune
	if slices.Contains(a.SyncPolicy.SyncOptions, "CreateNamespace=true") && namespace != "" {
		output.CreatedNamespaces = []string{namespace}
	}
	all := output.Objects
	output.Objects = nil
	for _, obj := range all {
		metadata := gitops.HeaderOf(obj).Metadata
		// Its own annotation comes before Helm's.
		hook := object.Field[string](metadata, "annotations", object.ArgoHook)
		if hook != "Skip" && (hook != "" || !gitops.IsHookOnlyFor(obj, isUnsupported)) {
			output.Objects = append(output.Objects, a.withOptions(obj, metadata))
		}
	}
	return a.Placed(output, gitops.Placement{
		Namespace: namespace, At: specPath.Child("destination", "namespace"),
		Advice: "set its namespace, or that of the Application's destination",
	})
}

func isUnsupported(event string) bool {
	return strings.HasPrefix(event, "test") || strings.HasSuffix(event, "-rollback")
}

func (a *application) withOptions(obj render.Object, metadata object.Document) render.Object {
	doc := object.Document{"metadata": metadata}
	has := func(option string) bool {
		return slices.Contains(a.SyncPolicy.SyncOptions, option) || object.HasSyncOption(doc, option)
	}
	switch obj.Way = scope.ClientSide; {
	case metadata["name"] == nil && object.IsHook(doc): // Argo CD names it
		obj.Way = scope.Replace
	case has("Replace=true"):
		obj.Way = scope.Replace
	case has("ServerSideApply=true") && !object.HasSyncOption(doc, "ServerSideApply=false"):
		obj.Way = scope.ServerSide
	}
	// kubectl deletes and creates what it cannot patch or replace. Only an object's own annotation asks for that.
	obj.IsReplaced = obj.Way != scope.ServerSide && object.HasSyncOption(doc, "Force=true")
	obj.IsUnvalidated = has("Validate=false")
	return obj
}
