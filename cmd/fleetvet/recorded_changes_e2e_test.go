//go:build e2e

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fleetvet/fleetvet/validator/diff"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/references"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// A runningFleet is a real Karmada with its members.
type runningFleet struct {
	*testenv.Karmada
	members map[string]*testenv.Server
}

// A placeOnMember names an object as a recording does, within a namespace.
type placeOnMember struct{ namespace, member, object string }

// A fleetState is what Karmada has put on the members, and what has gone wrong there.
type fleetState struct {
	objects  map[placeOnMember]object.Document
	failures map[placeOnMember]string
}

func listOf(t *testing.T, client *testenv.Client, path string) []unstructured.Unstructured {
	text, err := client.Get(t.Context(), path)
	must(t, err)
	var list unstructured.UnstructuredList
	must(t, list.UnmarshalJSON(text))
	return list.Items
}

func (f runningFleet) state(t *testing.T) fleetState {
	s := fleetState{map[placeOnMember]object.Document{}, map[placeOnMember]string{}}
	for name, member := range f.members {
		for _, path := range []string{
			"/api/v1/configmaps", "/api/v1/services", "/apis/apps/v1/deployments", "/apis/apps/v1/statefulsets",
			"/apis/batch/v1/jobs", "/apis/apps.kruise.io/v1alpha1/clonesets", "/apis/argoproj.io/v1alpha1/rollouts",
		} {
			// What Karmada has let go of has lost its label, and is there still.
			for _, obj := range listOf(t, member.Client, path) {
				s.objects[placeOnMember{obj.GetNamespace(), name, obj.GetKind() + "/" + obj.GetName()}] = obj.Object
			}
		}
	}
	generations := map[string]string{}
	for _, obj := range listOf(t, f.Client,
		"/apis/apps/v1/deployments?labelSelector=propagationpolicy.karmada.io/permanent-id") {
		generations[obj.GetNamespace()+"/Deployment/"+obj.GetName()] = fmt.Sprint(obj.GetGeneration())
	}
	for _, binding := range listOf(t, f.Client, "/apis/work.karmada.io/v1alpha2/resourcebindings") {
		of := func(key string) string { return object.Field[string](binding.Object, "spec", "resource", key) }
		for _, status := range object.Field[[]any](binding.Object, "status", "aggregatedStatus") {
			if message := object.Field[string](status, "appliedMessage"); message != "" {
				at := placeOnMember{of("namespace"), object.Field[string](status, "clusterName"), of("kind") + "/" + of("name")}
				s.failures[at] = "refused"
			}
		}
		// No condition tells of a failed override, and events get dropped. The member is left a generation behind.
		generation, isClaimed := generations[of("namespace")+"/"+of("kind")+"/"+of("name")]
		for _, cluster := range object.Field[[]any](binding.Object, "spec", "clusters") {
			at := placeOnMember{of("namespace"), object.Field[string](cluster, "name"), of("kind") + "/" + of("name")}
			held := object.Field[string](s.objects[at], "metadata", "annotations", "resourcetemplate.karmada.io/generation")
			if isClaimed && held != generation && s.failures[at] == "" {
				s.failures[at] = "override-failed"
			}
		}
	}
	return s
}

// settled returns the state once nothing has changed for a while.
func (f runningFleet) settled(t *testing.T) fleetState {
	revisions := func() (all string) {
		for _, path := range []string{
			"/apis/work.karmada.io/v1alpha2/resourcebindings", "/apis/work.karmada.io/v1alpha1/works",
		} {
			for _, obj := range listOf(t, f.Client, path) {
				all += obj.GetResourceVersion()
			}
		}
		return all
	}
	for was := ""; ; time.Sleep(8 * time.Second) {
		now := revisions()
		if now == was {
			return f.state(t)
		}
		was = now
	}
}

// outcomes words what has become of a scenario's objects, as its recorded.txt does.
func (f runningFleet) outcomes(t *testing.T, s changeScenario, before, after fleetState) string {
	var entries []string
	add := func(at placeOnMember, outcome, lines string) {
		entry := at.member + " " + at.object + " " + outcome + "\n"
		for line := range strings.Lines(lines) {
			entry += "\t" + line
		}
		entries = append(entries, entry)
	}
	for at, outcome := range after.failures {
		if s.owns(at.namespace) {
			add(at, outcome, "")
		}
	}
	for at := range before.objects {
		if s.owns(at.namespace) && after.objects[at] == nil {
			add(at, "removed", "")
		}
	}
	for at, doc := range after.objects {
		if !s.owns(at.namespace) || !karmada.IsManaged(doc) {
			continue
		}
		action, old := "changed", before.objects[at]
		if !karmada.IsManaged(old) {
			action, old = "added", nil
		}
		if text, differs := diff.Between(withoutMetadata(old), withoutMetadata(doc)); differs {
			add(at, action, recordedLines(action, withoutMembersDefault(text)))
		}
		for _, need := range references.Needs(object.New(doc)) {
			if after.objects[placeOnMember{at.namespace, at.member, need.Kind + "/" + need.Name}] == nil &&
				after.failures[at] == "" {
				add(at, "lacks", "")
			}
		}
		if doc["kind"] == "Deployment" && f.refusesPod(t, at, doc) {
			add(at, "pods-refused", "")
		}
	}
	slices.Sort(entries)
	return strings.Join(entries, "")
}

func withoutMetadata(doc object.Document) object.Document {
	if doc == nil {
		return nil
	}
	return object.NewPath("metadata").Delete(doc)
}

// withoutMembersDefault leaves out the default that a member, and not the control plane, gives a NodePort Service.
func withoutMembersDefault(diff string) string {
	return strings.ReplaceAll(diff, "+  externalTrafficPolicy: Cluster\n", "")
}

// refusesPod stands in for the controller that a member lacks.
func (f runningFleet) refusesPod(t *testing.T, at placeOnMember, workload object.Document) bool {
	pod := &unstructured.Unstructured{Object: object.Document{"apiVersion": "v1", "kind": "Pod",
		"metadata": object.Document{"name": "probe", "namespace": at.namespace},
		"spec":     object.Field[any](workload, "spec", "template", "spec")}}
	pods, err := f.members[at.member].Resource(pod)
	must(t, err)
	_, err = pods.Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err != nil
}

// tryApply returns the warnings and the error of a dry run.
func (f runningFleet) tryApply(t *testing.T, obj *unstructured.Unstructured) (warnings warningList, err error) {
	config := rest.CopyConfig(f.Config)
	config.WarningHandlerWithContext = &warnings
	plural := strings.Replace(strings.ToLower(obj.GetKind())+"s", "policys", "policies", 1)
	_, err = dynamic.NewForConfigOrDie(config).Resource(obj.GroupVersionKind().GroupVersion().WithResource(plural)).
		Namespace(obj.GetNamespace()).Apply(t.Context(), obj.GetName(), obj,
		metav1.ApplyOptions{FieldManager: "testenv", Force: true, DryRun: []string{metav1.DryRunAll}})
	return warnings, err
}

func (f runningFleet) remove(t *testing.T, objects ...*unstructured.Unstructured) {
	for _, obj := range objects {
		endpoint, err := f.Resource(obj)
		must(t, err)
		must(t, endpoint.Delete(t.Context(), obj.GetName(), metav1.DeleteOptions{}))
	}
}

// TestE2EChanges makes each scenario's change on a real Karmada. It holds the recording to what happens, and check,
// diff, the webhook and scan to the recording. With -update it writes the recordings.
func TestE2EChanges(t *testing.T) {
	t.Parallel()
	scenarios := readChanges(t)
	f := runningFleet{testenv.StartKarmada(t, testenv.Options{}), map[string]*testenv.Server{}}
	crds, account := repositoryFile(t, changesFolder+"crds.yaml"), webhookAccount(t, f.Server)
	f.Apply(t, crds)
	for name, release := range map[string]string{"ap": "1.29", "eu": "", "us": ""} {
		member := testenv.Start(t, testenv.Options{Release: release})
		member.Apply(t, crds+"---\n"+scanExample(t, "member-rbac.yaml"))
		for _, s := range scenarios {
			member.Apply(t, manifestsOf(t, s.objects(t, name)))
		}
		f.Join(t, name, member.Client, nil)
		f.members[name] = member
		awaitText(t, f.Client, "/apis/cluster.karmada.io/v1alpha1/clusters/"+name, "rollouts")
	}
	f.Apply(t, "{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: us}, "+
		"spec: {zones: [us-a, us-b]}}")
	// Overrides go first, so that no member gets a template without them.
	inOrder := func(objects []*unstructured.Unstructured) string {
		slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
			rank := map[string]int{"ClusterOverridePolicy": -4, "Namespace": -3, "OverridePolicy": -2, "PropagationPolicy": -1}
			return rank[a.GetKind()] - rank[b.GetKind()]
		})
		return manifestsOf(t, objects)
	}
	var changes, deleted []*unstructured.Unstructured
	for _, s := range scenarios {
		changes = append(changes, s.objects(t, "change")...)
		deleted = append(deleted, s.objects(t, "deleted")...)
	}
	applyAll := func(files ...string) {
		var applying sync.WaitGroup
		for _, s := range scenarios {
			manifests := inOrder(s.objects(t, files...))
			applying.Go(func() { f.Apply(t, manifests) })
		}
		applying.Wait()
	}
	applyAll("base", "before")
	before := f.settled(t)
	if len(before.failures) > 0 {
		t.Fatalf("before any change: %v", before.failures)
	}

	head := writeTemp(t, "change.yaml", inOrder(changes))
	predict := func(command string) liveRun {
		return runLive(t, f.Kubeconfig, command, "--context=karmada", "--apply=server-side", "-o", "json", "--base",
			writeTemp(t, "base.yaml", inOrder(deleted)), head)
	}
	checked, plan := predict("check").report(), predict("diff").stdout
	t.Run("render needs no files", func(t *testing.T) { f.compareRender(t, before) })

	hook := startWebhook(t, account, f.Certificate)
	hook.register(t, f.Server)
	replies := map[string]string{}
	for _, s := range scenarios {
		if change := s.objects(t, "change"); len(change) == 1 {
			warnings, err := f.tryApply(t, change[0])
			replies[s.name] = fmt.Sprint(warnings, err)
		}
	}
	f.remove(t, testenv.Objects(t, repositoryFile(t, "docs/webhook/configuration.yaml"))...)
	testenv.Eventually(t, func() (err error) {
		for i := 0; i < len(changes) && err == nil; i++ {
			if changes[i].GetKind() == "OverridePolicy" {
				_, err = f.tryApply(t, changes[i])
			}
		}
		return err
	})

	applyAll("change")
	for _, obj := range deleted { // with its binding, since this control plane has no garbage collector
		f.remove(t, obj, testenv.Objects(t, fmt.Sprintf("{apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, "+
			"metadata: {namespace: %s, name: %s-%s}}", obj.GetNamespace(), obj.GetName(), strings.ToLower(obj.GetKind())))[0])
	}
	after := f.settled(t)
	scanned := runScan(t, f.Client).report()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			if got, recording := f.outcomes(t, s, before, after), &s.Files[len(s.Files)-1]; *update {
				recording.Data = []byte(got)
				must(t, os.WriteFile(filepath.Join(repository, changesFolder, s.name+".txtar"), txtar.Format(s.Archive), 0o600))
			} else if got != string(recording.Data) {
				t.Errorf("Karmada did:\n%s\nbut the recording has:\n%s", got, recording.Data)
			}
			t.Run("check", func(t *testing.T) { s.compareFindings(t, checked, s.rules("rules")) })
			t.Run("diff", func(t *testing.T) { s.comparePlan(t, plan) })
			t.Run("scan", func(t *testing.T) { s.compareScan(t, scanned) })
			if reply, wasAsked := replies[s.name]; wasAsked {
				t.Run("webhook", func(t *testing.T) { s.compareReply(t, reply) })
			}
		})
	}
	t.Run("a failing override can be taken back", func(t *testing.T) {
		hook.register(t, f.Server)
		s := scenarios[slices.IndexFunc(scenarios, func(s changeScenario) bool { return s.name == "immutable-edited" })]
		if warnings, err := f.tryApply(t, s.objects(t, "before")[0]); err != nil || warnings != nil {
			t.Errorf("the webhook says: %v %v", warnings, err)
		}
	})
	t.Run("one annotation policy works for every workload", func(t *testing.T) { f.proveMaps(t, hook) })
}

func (f runningFleet) compareRender(t *testing.T, state fleetState) {
	run := runLive(t, f.Kubeconfig, "render", "--context=karmada", "--member=eu", "-o", "json")
	var rendered struct{ Items []object.Document }
	if json.Unmarshal([]byte(run.stdout), &rendered) != nil || run.code != 0 {
		t.Fatalf("exit code %d:\n%s", run.code, run.stderr)
	}
	got, want := map[placeOnMember]bool{}, map[placeOnMember]bool{}
	for _, item := range rendered.Items {
		if ref := object.RefOf(item); ref.Namespace != "" {
			got[placeOnMember{ref.Namespace, "eu", ref.Kind + "/" + ref.Name}] = true
		}
	}
	for at, doc := range state.objects {
		if at.member == "eu" && karmada.IsManaged(doc) {
			want[at] = true
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("rendered %v\nbut the member has %v", got, want)
	}
}

func (s changeScenario) compareScan(t *testing.T, report jsonReport) {
	got, refused := map[string]bool{}, s.recorded("refused")
	for _, found := range report.Findings {
		if !s.owns(found.Object.Namespace) || found.Severity != "error" {
			continue
		}
		t.Log(found.Rule, found.Targets, found.Override.Name, found.Message)
		for _, target := range found.Targets {
			key := target.Cluster + " " + found.Object.Kind + "/" + found.Object.Name
			if target.Cluster == "karmada" {
				key = "unscheduled"
			}
			_, isRefused := refused[key]
			got[key] = got[key] || !isRefused || strings.Contains(found.Message, "the member says: ")
			isOverridden := strings.Contains(s.file("change.yaml"), "["+target.Cluster+"]}\n    overriders")
			if isRefused && isOverridden && found.Override.Name == "" {
				t.Errorf("%s: no override is blamed", key)
			}
		}
	}
	want := map[string]bool{}
	for key := range s.recorded("refused", "pods-refused", "override-failed") {
		want[key] = true
	}
	if s.name == "nowhere" || s.name == "spread-impossible" {
		want["unscheduled"] = true
	}
	if !maps.Equal(got, want) {
		t.Errorf("errors with the member's message: %v, want %v", got, want)
	}
}

func (s changeScenario) compareReply(t *testing.T, reply string) {
	t.Log(reply)
	said := map[string]bool{}
	for _, rule := range regexp.MustCompile(` \[([a-z-]+)\](;|\]|$| )`).FindAllStringSubmatch(reply, -1) {
		said[rule[1]] = true
	}
	delete(said, "unmatched-selector")
	if got, want := slices.Sorted(maps.Keys(said)), s.rules("webhook", "rules"); !slices.Equal(got, want) {
		t.Errorf("rules %v, want %v", got, want)
	}
	fails := len(s.recorded("refused", "pods-refused", "override-failed")) > 0
	if strings.Contains(reply, "denied the request") !=
		(fails && strings.Contains(s.file("change.yaml"), "OverridePolicy")) {
		t.Error("only an override that brings a failure is to be denied")
	}
}

func (f runningFleet) proveMaps(t *testing.T, hook *webhookProcess) {
	namespace := inNewNamespace(t, f.Client, livePlacement(t, "all", "{apiVersion: apps/v1, kind: Deployment}", "")+
		liveDeployment(t, "early", ""))
	inIt := func(text string) string { return strings.ReplaceAll(text, "$NS", namespace) }
	delivered := func(name, text string) string {
		return string(awaitText(t, f.members["eu"].Client, "/apis/apps/v1/namespaces/"+namespace+"/deployments/"+name, text))
	}
	delivered("early", "early")
	policy := inIt(strings.Replace(liveOverride(t, "team", "-",
		"operator: add, path: /spec/template/metadata/annotations/team, value: shop"), ", name: -}", "}", 1))
	awaitReply := func(pattern string) {
		testenv.Eventually(t, func() error {
			reply := fmt.Sprint(f.tryApply(t, testenv.Objects(t, policy)[0]))
			if !regexp.MustCompile(pattern).MatchString(reply) {
				return fmt.Errorf("the reply lacks %s: %s", pattern, reply)
			}
			return nil
		})
	}
	awaitReply(`denied the request`)
	f.Apply(t, strings.NewReplacer("https://fleetvet-webhook.karmada-system.svc:443", hook.url,
		`caBundle: ""`, "caBundle: "+base64.StdEncoding.EncodeToString(f.Certificate.PEM),
	).Replace(repositoryFile(t, "docs/webhook/mutating.yaml")))
	awaitReply(`early: the override fails on it until its next update.*<nil>`)
	stored := hook.metric(t, `fleetvet_webhook_cached_objects{resource="overridepolicies.policy.karmada.io"}`)
	f.Apply(t, policy)
	hook.await(t, `cached_objects{resource="overridepolicies.policy.karmada.io"}`, stored+1)

	later := inIt(liveDeployment(t, "later", ""))
	runLive(t, f.Kubeconfig, "check", "--context=karmada", "-o", "json", writeTemp(t, "later.yaml", later)).expect(0)
	annotated := strings.Replace(liveDeployment(t, "cart", ""), "metadata: {labels:",
		"metadata: {annotations: {a: b}, labels:", 1)
	touched := strings.Replace(liveDeployment(t, "early", ""), "name: early",
		"name: early, annotations: {touched: once}", 1)
	f.Apply(t, later+inIt(annotated+touched))
	delivered("later", `"annotations":{"fleetvet.io/keep":"true","team":"shop"}`)
	delivered("early", `"annotations":{"fleetvet.io/keep":"true","team":"shop"}`)
	delivered("cart", `"annotations":{"a":"b","team":"shop"}`)

	for _, image := range []string{"first", "second"} {
		chart := writeChart(t, strings.Replace(inIt(liveDeployment(t, "charted", "")), "image: app", "image: "+image, 1))
		runPeer(t, f.Client, nil, testenv.Helm(t), "upgrade", "--install", "-n", namespace, "charted", chart)
		if text := delivered("charted", `"image":"`+image); !strings.Contains(text, `"team":"shop"`) {
			t.Errorf("the chart's Deployment lacks the annotation: %s", text)
		}
	}
}
