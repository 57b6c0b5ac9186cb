//go:build bench

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
	"github.com/fleetvet/fleetvet/validator/testenv/karmadatest"
)

const benchTemplates, benchMembers, reviewsASecond = 10_000, 100, 50

// BenchmarkWebhook times the webhook, in turns with the fleetvet at $OTHER_BUILD if that is set.
func BenchmarkWebhook(b *testing.B) {
	plane := testenv.Start(b, testenv.Options{})
	templates := storeFleet(b, plane)
	// Every member is the control plane's server, under the release that its Cluster reports.
	account := webhookAccount(b, plane).Through(b,
		karmadatest.Proxy(func(name string, w http.ResponseWriter, r *http.Request, next http.Handler) {
			if n, _ := strconv.Atoi(strings.TrimPrefix(name, "member-")); r.URL.Path == "/version" {
				fmt.Fprintf(w, `{"major": "1", "minor": "%d"}`, 34+n%3)
				return
			}
			next.ServeHTTP(w, r)
		}))
	hooks := []*timedWebhook{startTimedWebhook(b, "webhook", binary, account, plane)}
	if other := os.Getenv("OTHER_BUILD"); other != "" {
		hooks = append(hooks, startTimedWebhook(b, "other build", other, account, plane))
	}
	deployments := slices.DeleteFunc(templates, func(template object.Document) bool {
		return template["kind"] != "Deployment"
	})
	// Short turns give each the same share of the machine's slow spells.
	for range 30 {
		for _, hook := range hooks {
			hook.reviewWorkloads(b, deployments, 2*reviewsASecond)
		}
	}
	for _, hook := range hooks {
		times := slices.Sorted(slices.Values(hook.times))
		hook.print("one workload, 50 a second for a minute: median %.1f ms, 99th percentile %.1f ms, slowest %.1f ms "+
			"(%.1f ms of CPU each)", times[len(times)/2].Seconds()*1000, times[len(times)*99/100].Seconds()*1000,
			times[len(times)-1].Seconds()*1000, hook.spent*1000/float64(len(times)))
	}
	for _, value := range []string{"gold", "gold", "gold", "-gold"} {
		for _, hook := range hooks {
			hook.reviewEverything(b, value, value == "gold")
		}
	}
	for _, hook := range hooks {
		hook.print("%d MiB now, %d MiB at most", hook.memory(b, "VmRSS"), hook.memory(b, "VmHWM"))
	}
	if hooks[0].memory(b, "VmHWM") >= 512 {
		b.Error("that is over 512 MiB")
	}
}

type timedWebhook struct {
	*webhookProcess
	name string
	// times are those of the reviews of one workload, and spent is their seconds of CPU.
	times []time.Duration
	spent float64
}

func startTimedWebhook(b *testing.B, name, program string, account *testenv.Client, plane *testenv.Server,
) *timedWebhook {
	defer func(built string) { binary = built }(binary)
	binary = program
	began := time.Now()
	w := &timedWebhook{webhookProcess: startWebhook(b, account, plane.Certificate), name: name}
	w.await(b, `members{schemas="own"}`, benchMembers)
	w.await(b, `cached_objects{resource="resourcebindings.work.karmada.io"}`, benchTemplates)
	w.print("10,000 templates, their bindings and 100 members read in %.1f s (%.1f s of CPU)",
		time.Since(began).Seconds(), w.cpu(b))
	return w
}

func (w *timedWebhook) print(format string, args ...any) {
	fmt.Printf(w.name+": "+format+"\n", args...)
}

func (w *timedWebhook) cpu(b *testing.B) float64 { return w.metric(b, "process_cpu_seconds_total") }

// reviewWorkloads sends policies of which one in four is denied. Time counts from when a request is due, so that
// a stall is charged to all that it delays.
func (w *timedWebhook) reviewWorkloads(b *testing.B, deployments []object.Document, count int) {
	times, spent := make([]time.Duration, count), w.cpu(b)
	var requests sync.WaitGroup
	began := time.Now()
	for i := range times {
		n := len(w.times) + i
		ref, isSound, value := object.RefOf(deployments[n*7%len(deployments)]), n%4 != 0, "{bad: bad1}"
		if isSound {
			value = "{name: bad, value: bad1}"
		}
		review := reviewOf(b, parsed(`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy,
  metadata: {name: tried, namespace: %s}, spec: {
 resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: %s}],
 overrideRules: [{overriders: {plaintext: [{operator: add, path: /spec/template/spec/containers/0/env/-,
  value: %s}]}}]}}`, ref.Namespace, ref.Name, value))
		due := began.Add(time.Duration(i+1) * time.Second / reviewsASecond)
		time.Sleep(time.Until(due))
		requests.Go(func() {
			w.expect(b, review, isSound)
			times[i] = time.Since(due)
		})
	}
	requests.Wait()
	w.times, w.spent = append(w.times, times...), w.spent+w.cpu(b)-spent
}

func (w *timedWebhook) reviewEverything(b *testing.B, label string, isSound bool) {
	review := reviewOf(b, parsed(`{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterOverridePolicy,
  metadata: {name: tried},
 spec: {overrideRules: [{overriders: {plaintext: [{operator: add, path: /metadata/labels/tier, value: %q}]}}]}}`,
		label))
	began, spent := time.Now(), w.cpu(b)
	w.expect(b, review, isSound)
	w.print("the label %5s on everything: %.2f s (%.2f s of CPU), of a timeout of 10 s", label,
		time.Since(began).Seconds(), w.cpu(b)-spent)
}

// storeFleet stores the templates, which it returns, their policies, and a binding of each to every member.
func storeFleet(b *testing.B, plane *testenv.Server) []object.Document {
	karmadatest.Install(b, plane.Client)
	// The documented RBAC leaves Secrets out.
	templates := slices.DeleteFunc(workload(b, 2*benchTemplates), func(obj object.Document) bool {
		return obj["kind"] == "Secret"
	})[:benchTemplates]
	load(b, plane, templates)
	for _, obj := range fleetFor(templates, benchMembers) {
		if obj["kind"] == "Cluster" {
			obj = object.NewPath("spec", "apiEndpoint").Set(obj, "proxied")
			obj = object.NewPath("spec", "impersonatorSecretRef", "name").Set(obj, "proxied")
		}
		text, err := json.Marshal(obj)
		must(b, err)
		plane.Apply(b, string(text))
	}
	var members []any
	for n := range benchMembers {
		members = append(members, object.Document{"name": fmt.Sprint("member-", n), "replicas": int64(3)})
	}
	var bindings []object.Document
	for _, template := range templates {
		ref := object.RefOf(template)
		bindings = append(bindings, object.NewPath("spec", "clusters").Set(parsed(`{apiVersion: work.karmada.io/v1alpha2,
  kind: ResourceBinding,
 metadata: {name: %[4]s-%[5]s, namespace: %[3]s}, spec: {resource: {apiVersion: %[1]s, kind: %[2]s, namespace: %[3]s,
  name: %[4]s}}}`,
			ref.APIVersion, ref.Kind, ref.Namespace, ref.Name, strings.ToLower(ref.Kind)), members))
	}
	load(b, plane, bindings)
	return templates
}

func reviewOf(b *testing.B, policy object.Document) []byte {
	text, err := json.Marshal(object.Document{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"request": object.Document{
			"uid": "bench", "operation": "CREATE", "object": policy,
			"userInfo": object.Document{"username": "admin", "groups": []string{"system:masters"}},
		}})
	must(b, err)
	return text
}

// expect fails the benchmark for a review that is lost, goes unchecked or gets the wrong verdict.
func (w *webhookProcess) expect(b *testing.B, review []byte, allowed bool) {
	response, err := w.client.Post(w.url+"/validate?timeout=10s", "application/json", bytes.NewReader(review))
	if err != nil {
		b.Error(err)
		return
	}
	defer response.Body.Close()
	var answer admissionv1.AdmissionReview
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Response.Allowed != allowed ||
		len(answer.Response.Warnings) > 0 {
		b.Errorf("%s (%v): %.1500v", response.Status, err, answer.Response)
	}
}

// memory returns a figure from Linux's status of the process, in MiB.
func (w *webhookProcess) memory(b *testing.B, name string) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.process.Pid))
	must(b, err)
	kib, err := strconv.Atoi(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]))
	must(b, err)
	return kib >> 10
}
