package webhook

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

const (
	unreadable = `: What concerns stored objects that you may not read is withheld`
	unverified = `: What concerns stored objects is withheld, .*fleetvet check --context.*--client-ca-file`
	ownStep    = `; by: OverridePolicy NS/edit at spec.overrideRules\[0\].overriders.plaintext\[0\]`
	// mapAtAnyEnv and anyWipe have the policy's field and the fix, and nothing else.
	mapAtAnyEnv = `^denied: env must be a list, but the override sets a map \[wrong-type\]` + ownStep +
		`; field: spec.template.spec.containers\[0\].env; hint: write it as: \[{name: bad, value: bad1}\]$`
	anyWipe = `^warned: an add replaces a whole map or list \[override-wipes\]` + ownStep +
		`; hint: add each key by its own path[^;]*$`
)

func TestAReplyQuotesOnlyWhatTheRequesterMayRead(t *testing.T) {
	t.Parallel()
	h := start(t, nil, nil).ready(t)
	s := h.space(t, deployment("hidden-name", "hidden-key: a")+deployment("hidden-twin", "hidden-key: a")+
		propagation(deployments, "ap, dc"))
	s.user = authenticationv1.UserInfo{Username: "tenant", Groups: []string{s.name}}
	// grant waits until a wipe gets the answer that the rights allow.
	grant := func(rules string, wipeAnswer ...string) {
		s.store(testenv.Fixture(t, "tenant.yaml", "$RULES", rules))
		testenv.Eventually(t, func() error { return s.try(override("edit", deployments, wipe)).fits(wipeAnswer...) })
	}
	misspelt := override("edit", "{apiVersion: apps/v1, kind: Deployment, name: hidden-nama}", envList)

	s.try(override("edit", deployments, wipe)).expect(anyWipe, unreadable)
	s.try(override("edit", deployments, envMap)).expect(mapAtAnyEnv, unreadable)
	s.try(override("edit", deployments, "{operator: remove, path: /spec/template/metadata/annotations/hidden-kay}")).
		expect(`^denied: an override cannot be applied \[override-failed\]`+ownStep+`$`, unreadable)
	s.try(misspelt).expect()
	s.try(onMembers("dd", envList)).expect(`no member is named "dd" [^;]*; field: \S+$`)

	grant("{apiGroups: [apps], resources: [deployments], verbs: [get]}",
		`Deployment NS/hidden-name: .*"hidden-key".*annotations; hint`, unreadable)
	grant("{apiGroups: [apps, work.karmada.io], resources: [deployments, resourcebindings], verbs: [get, list]}",
		`Deployment NS/hidden-name and 1 other: .*; on: ap, dc; hint`)
	s.try(misspelt).expect(`did you mean "hidden-name"`)
	// Bindings do not name the members that nothing goes to.
	s.try(override("edit", "{apiVersion: apps/v1, kind: DaemonSet}", envMap)).expect(`^denied: DaemonSet .*\.env; hint`,
		unreadable)

	// Karmada refuses a selector for another namespace, but the warnings of other webhooks still come back.
	other := h.space(t, deployment("foreign-name", ""))
	s.try(override("edit", "{apiVersion: apps/v1, kind: Deployment, name: foreign-nama, namespace: "+other.name+"}",
		envList)).expect()

	// What another policy wrote is withheld too, but its running on the template hides nothing else.
	s.store(policy("ClusterOverridePolicy", "private", deployments,
		rules(strings.Replace(annotate, "test", "private-key", 1))))
	s.try(override("edit", deployments, wipe)).expect(`^warned: Deployment NS/hidden-name: an add replaces `,
		unreadable).without("private")
	s.try(override("edit", deployments,
		envMap)).expect(`^denied: Deployment NS/hidden-name and 1 other: env must be a list`)
	s.try(deployment("mine", "")).expect(`^warned: will not reach members: Deployment NS/mine: .*\[missing-parent\]$`,
		unreadable).without("private")
}

// elsewhere gives the control plane a name that is not loopback's, as it has for a webhook in a pod.
func elsewhere(t *testing.T, o *Options) {
	config := o.ControlPlane.Credentials()
	address, err := url.Parse(config.Host)
	must(t, err)
	config.Host, config.ServerName = "https://karmada.test", address.Hostname()
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address.Host)
	}
	o.ControlPlane, err = cluster.New("karmada", config, 0)
	must(t, err)
}

// Every request here names an administrator, and comes over loopback, as from a port-forward or a sidecar.
func TestAnUnverifiedCallerIsToldNothingThatIsStored(t *testing.T) {
	t.Parallel()
	var accessReviews atomic.Int64
	h := start(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/subjectaccessreviews") {
			accessReviews.Add(1)
		}
		next.ServeHTTP(w, r)
	}, func(o *Options) { elsewhere(t, o) }).ready(t)
	empty := h.space(t, "")
	full := h.space(t, placedWeb+deployment("hidden-name", "hidden-key: a")+deployment("hidden-twin", "hidden-key: a"))

	// What the policy alone shows is told in the same words, whatever is stored.
	for manifest, want := range map[string][]string{
		override("edit", deployments, envMap): {mapAtAnyEnv, unverified},
		override("edit", web, "{operator: add, path: /spec/replica, value: 1}"): {`^denied: .*unknown field "replica".*` +
			ownStep + `.*replicas`, unverified},
		override("edit", web, envList):                                   nil,
		override("edit", strings.Replace(web, "web", "wab", 1), envList): nil,
		onMembers("dd", envList):                                         nil,
		override("edit", "{apiVersion: none.example/v1, kind: Widget}"):  nil,
	} {
		if with, without := full.try(manifest).expect(want...),
			empty.try(manifest); !slices.Equal(with.lines, without.lines) {
			t.Errorf("with templates the answer is %q, and without %q", with.lines, without.lines)
		}
	}

	shown := strings.Join(full.try(override("frontend", web, envMap)).lines, "\n")
	shown = strings.NewReplacer("denied: ", "", "NS/", "shop/").Replace(shown)
	if !strings.Contains(documented(t, "../webhook.md"), "\n- "+shown+"\n") {
		t.Errorf("docs/webhook.md does not show:\n%s", shown)
	}

	// The verdict is the same as for anybody, with the policy's field and the fix.
	full.try(override("edit", deployments, annotate)).
		expect(`^denied: an override adds to a map or list that does not exist \[missing-parent\]`+
			ownStep+`; hint: give the template an entry[^\[]*$`, unverified)
	full.try(override("edit", deployments, wipe)).expect(anyWipe, unverified)
	full.try(override("edit", "{apiVersion: v1, kind: Secret}")).
		expect(`^warned: fleetvet did not check all of this change$`, unverified)
	full.store(override("hidden-policy", deployments, annotate))
	full.try(deployment("mine", "")).
		expect(`^warned: will not reach members: Deployment NS/mine: [^;]*\[missing-parent\]$`, unverified).without("hidden")

	if count := accessReviews.Load(); count > 0 {
		t.Errorf("it asked %d times for the rights of a user that nobody vouches for", count)
	}
}

func TestWhoIsVerified(t *testing.T) {
	t.Parallel()
	const whole = `^denied: ` + mapAtEnv + `.*` + onBoth

	t.Run("beside its control plane, a caller on loopback and no other", func(t *testing.T) {
		t.Parallel()
		s := start(t, nil, nil).ready(t).space(t, placedWeb)
		review := s.reviewOf(override("edit", web, envMap))
		for peer, want := range map[string][]string{
			"127.0.0.1:5000": {whole}, "[::1]:5000": {whole},
			"192.0.2.1:5000": {mapAtAnyEnv, unverified}, "[2001:db8::1]:5000": {mapAtAnyEnv, unverified},
			"": {mapAtAnyEnv, unverified},
		} {
			// The request goes straight to the handler, since the test has no other address to send from.
			request, recorder := httptest.NewRequest(http.MethodPost, s.url+"/validate", bytes.NewReader(review)),
				httptest.NewRecorder()
			request.RemoteAddr, request.Header = peer,
				http.Header{"Content-Type": {"application/json"}, "X-Forwarded-For": {"127.0.0.1"}}
			s.routes().ServeHTTP(recorder, request)
			if err := s.answerOf(recorder.Code, recorder.Body.String()).fits(want...); err != nil {
				t.Errorf("from %q: %v", peer, err)
			}
		}
	})

	t.Run("anywhere, one with a client certificate", func(t *testing.T) {
		t.Parallel()
		apiServer := testenv.NewCertificate(t)
		h := start(t, nil, func(o *Options) { elsewhere(t, o); o.ClientCAFile = apiServer.File }).ready(t)
		h.client = clientFor(t, h.plane.Certificate, &apiServer)
		h.space(t, placedWeb).try(override("edit", web, envMap)).expect(whole)
	})
}
