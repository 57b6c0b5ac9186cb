package fetch_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	ociserver "github.com/google/go-containerregistry/pkg/registry"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"

	. "github.com/fleetvet/fleetvet/validator/testenv/sourcetest" //nolint:revive // Only helpers of tests.
)

// A server records its requests, each as its path and the user who sent it.
type server struct {
	*httptest.Server
	handler  http.Handler
	mu       sync.Mutex
	requests []string
	// intercept, if set, may answer in the handler's place.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func serve(t *testing.T, handler http.Handler) *server {
	s := &server{handler: handler}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		s.mu.Lock()
		s.requests = append(s.requests, strings.TrimSpace(r.URL.Path+" "+user))
		isAnswered := s.intercept != nil && s.intercept(w, r)
		s.mu.Unlock()
		if !isAnswered {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// asked returns the requests since it was last called.
func (s *server) asked() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

// isolate gives the test an empty home as its working folder.
func isolate(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "DOCKER_CONFIG", "HELM_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("HELM_REPOSITORY_CONFIG", "")
	t.Setenv("HELM_REGISTRY_CONFIG", "")
}

func pack(t *testing.T, folder, version string) string {
	metadata := &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "web", Version: version}
	return Must(chartutil.Save(&chart.Chart{Metadata: metadata}, folder))(t)
}

// chartRepository serves some versions of the chart web. Its index has them at another address, if one is given.
func chartRepository(t *testing.T, address string, versions ...string) (_ *server, folder string) {
	folder, index := t.TempDir(), "entries:\n  web:\n"
	for _, version := range versions {
		archive := pack(t, folder, version)
		index += fmt.Sprintf("  - {version: %s, digest: %x, urls: [%q]}\n",
			version, sha256.Sum256(Must(os.ReadFile(archive))(t)), address+filepath.Base(archive))
	}
	Write(t, filepath.Join(folder, "index.yaml"), index)
	return serve(t, http.FileServer(http.Dir(folder))), folder
}

// ociRegistry serves some versions of the chart web, and returns the digest of the last.
func ociRegistry(t *testing.T, versions ...string) (s *server, repository, digest string) {
	s = serve(t, ociserver.New(ociserver.Logger(log.New(io.Discard, "", 0))))
	client := Must(registry.NewClient(registry.ClientOptPlainHTTP()))(t)
	repository = strings.TrimPrefix(s.URL, "http://") + "/charts"
	for _, version := range versions {
		archive := Must(os.ReadFile(pack(t, t.TempDir(), version)))(t)
		digest = Must(client.Push(archive, repository+"/web:"+version))(t).Manifest.Digest
	}
	s.asked()
	return s, "oci://" + repository, digest
}

// gitServer serves the repositories below a folder.
func gitServer(t *testing.T, folder string) *server {
	return serve(t, &cgi.Handler{
		Path: Must(exec.LookPath("git"))(t), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + folder, "GIT_HTTP_EXPORT_ALL=1"},
	})
}
