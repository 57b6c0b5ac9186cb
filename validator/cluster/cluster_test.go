package cluster

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func writeKubeconfig(t *testing.T, path, current, name, port string) string {
	t.Helper()
	text := testenv.Fixture(t, "kubeconfig.yaml", "$CURRENT", current, "$NAME", name, "$PORT", port)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKubeconfigRules(t *testing.T) {
	dir := t.TempDir()
	first := writeKubeconfig(t, filepath.Join(dir, "first"), "", "prod", "1")
	second := writeKubeconfig(t, filepath.Join(dir, "second"), "prod", "prod", "2")
	third := writeKubeconfig(t, filepath.Join(dir, "third"), "dev", "dev", "3")
	missing := filepath.Join(dir, "missing")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for name, test := range map[string]struct {
		environment         []string
		flag, context, want string
	}{
		"the first file to define a name wins": {
			environment: []string{missing, first, second, third}, want: "prod https://127.0.0.1:1",
		},
		"a context from a later file": {
			environment: []string{second, third}, context: "dev", want: "dev https://127.0.0.1:3",
		},
		"the flag beats the environment": {environment: []string{second}, flag: third, want: "dev https://127.0.0.1:3"},
		"the flag's file must exist":     {environment: []string{second}, flag: missing, want: "no such file"},
		"an unknown context": {
			environment: []string{second, third}, context: "prd", want: `no context "prd"; it has dev, prod`,
		},
		"no current context": {flag: first, want: "give --context one of prod"},
		"nothing at all":     {environment: []string{missing}, want: ErrNoCluster.Error()},
	} {
		t.Setenv("KUBECONFIG", strings.Join(test.environment, string(filepath.ListSeparator)))
		opened, err := Kubeconfig{Path: test.flag}.Open(test.context)
		got := fmt.Sprint(err)
		if err == nil {
			got = opened.Name + " " + opened.address
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTransportSendsNothingButGET(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, err := new(reader).RoundTrip(&http.Request{Method: method}); err == nil {
			t.Errorf("%s was not refused", method)
		}
	}
}
