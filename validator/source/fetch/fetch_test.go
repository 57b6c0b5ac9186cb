package fetch_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/fleetvet/fleetvet/validator/source/fetch"
	. "github.com/fleetvet/fleetvet/validator/testenv/sourcetest" //nolint:revive // Only helpers of tests.
)

func online() *fetch.Fetcher  { return fetch.New(fetch.Options{Dir: "cache", MayDownload: true}) }
func offline() *fetch.Fetcher { return fetch.New(fetch.Options{Dir: "cache"}) }

func expectVersion(t *testing.T, f *fetch.Fetcher, repository, version, want string) {
	t.Helper()
	path := Must(f.Chart(t.Context(), fetch.ChartRef{Repository: repository, Name: "web", Version: version}))(t)
	if got := Must(loader.Load(path))(t).Metadata.Version; got != want {
		t.Errorf("%q gave version %s, want %s", version, got, want)
	}
}

func expectFailure(t *testing.T, f *fetch.Fetcher, repository, version, want string) {
	t.Helper()
	_, err := f.Chart(t.Context(), fetch.ChartRef{Repository: repository, Name: "web", Version: version})
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want %q and no password", err, want)
	}
}

func TestAPinnedChartIsFetchedOnceAndOnlyWithLeave(t *testing.T) {
	isolate(t)
	s, _ := chartRepository(t, "", "1.0.0", "1.2.0", "2.0.0", "2.1.0-rc.1")
	f := offline()
	if _, err := f.Chart(t.Context(),
		fetch.ChartRef{Repository: s.URL, Name: "web"}); !errors.Is(err, fetch.ErrNotCached) ||
		f.Missing() != 1 || s.asked() != nil {
		t.Fatalf("without leave: %v, with %d missing", err, f.Missing())
	}
	f = online()
	for version, want := range map[string]string{"1.0.0": "1.0.0", "1.x": "1.2.0", "": "2.0.0"} {
		expectVersion(t, f, s.URL, version, want)
	}
	if asked := s.asked(); len(asked) != 4 {
		t.Errorf("asked %q, want the index once and three charts", asked)
	}
	expectVersion(t, online(), s.URL+"/", "1.0.0", "1.0.0")
	expectVersion(t, offline(), s.URL, "1.x", "1.2.0")
	Expect(t, s.asked())
	expectVersion(t, online(), s.URL, "1.x", "1.2.0")
	Expect(t, s.asked(), "/index.yaml", "/web-1.2.0.tgz")
	expectFailure(t, online(), s.URL, "3.0.0", "no version of web is 3.0.0")
}

func TestADownloadThatIsWrongIsNotKept(t *testing.T) {
	isolate(t)
	s, folder := chartRepository(t, "", "1.0.0", "1.1.0")
	Write(t, filepath.Join(folder, "web-1.0.0.tgz"), "another archive")
	expectFailure(t, online(), s.URL, "1.0.0", "does not have the digest")
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/index.yaml" {
			return false
		}
		w.Header().Set("Content-Length", "1000")
		fmt.Fprint(w, "cut off")
		return true
	}
	expectFailure(t, online(), s.URL, "1.1.0", "unexpected EOF")
	for _, version := range []string{"1.0.0", "1.1.0"} {
		expectFailure(t, offline(), s.URL, version, "not in the cache")
	}
}

func TestACorruptDownloadIsFetchedAgain(t *testing.T) {
	isolate(t)
	s, _ := chartRepository(t, "", "1.0.0")
	Write(t, Must(online().Chart(t.Context(),
		fetch.ChartRef{Repository: s.URL, Name: "web", Version: "1.0.0"}))(t), "bits")
	expectFailure(t, offline(), s.URL, "1.0.0", "not in the cache")
	expectVersion(t, online(), s.URL, "1.0.0", "1.0.0")
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	isolate(t)
	s, _ := chartRepository(t, "", "1.0.0")
	s.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		s.intercept = nil
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}
	expectVersion(t, online(), s.URL, "1.0.0", "1.0.0")
	Expect(t, s.asked(), "/index.yaml", "/index.yaml", "/web-1.0.0.tgz")
}

func TestRunsShareOneCache(t *testing.T) {
	isolate(t)
	s, _ := chartRepository(t, "", "1.0.0")
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() { expectVersion(t, online(), s.URL, "1.x", "1.0.0") })
	}
	runs.Wait()
	if entries := Must(os.ReadDir("cache"))(t); len(entries) != 2 {
		t.Errorf("the cache holds %v, want one download and the list of sources", entries)
	}
}

func TestHelmsCredentialsGoOnlyToTheirHost(t *testing.T) {
	isolate(t)
	elsewhere, folder := chartRepository(t, "", "1.0.0")
	index := strings.ReplaceAll(string(Must(os.ReadFile(filepath.Join(folder, "index.yaml")))(t)),
		`"web-`, `"`+elsewhere.URL+"/web-")
	own := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, index) }))
	Write(t, "repositories.yaml", "repositories: [{name: shop, url: "+own.URL+", username: ci, password: hunter2}]")
	expectVersion(t, online(), "@shop", "1.0.0", "1.0.0")
	got := slices.Concat(own.asked(), elsewhere.asked())
	if !slices.Equal(got, []string{"/index.yaml ci", "/web-1.0.0.tgz"}) {
		t.Errorf("asked %q", got)
	}
	expectFailure(t, online(), strings.Replace(elsewhere.URL, "//", "//ci:hunter2@", 1)+"/none", "", "404")
}

func TestChartsComeFromARegistryWithDockersLogin(t *testing.T) {
	isolate(t)
	s, repository, digest := ociRegistry(t, "1.2.0", "1.0.0")
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if _, password, _ := r.BasicAuth(); password == "hunter2" {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
	expectFailure(t, online(), repository, "1.0.0", "credential")
	Write(t, "config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`,
		strings.TrimPrefix(s.URL, "http://"), base64.StdEncoding.EncodeToString([]byte("ci:hunter2"))))
	for version, want := range map[string]string{"1.0.0": "1.0.0", "^1": "1.2.0", digest: "1.0.0"} {
		expectVersion(t, online(), repository, version, want)
	}
	expectVersion(t, offline(), repository, digest, "1.0.0")
}

func TestBasesComeFromGit(t *testing.T) {
	isolate(t)
	served := t.TempDir()
	Write(t, filepath.Join(served, "shop", "web.git", "base", "version"), "first")
	t.Run("commit", func(t *testing.T) {
		t.Chdir(filepath.Join(served, "shop", "web.git"))
		Commit(t)
		Git(t, "tag", "v1.0.0")
		Write(t, "base/version", "second")
		Commit(t)
	})
	s := gitServer(t, served)
	for address, want := range map[string]string{
		"/shop/web.git//base?ref=v1.0.0": "first", "/shop/web.git/base": "second", "/shop/web/base?ref=main": "second",
	} {
		Must(online().Base(t.Context(), s.URL+address))(t)
		s.asked()
		folder := Must(offline().Base(t.Context(), s.URL+address))(t)
		if got := string(Must(os.ReadFile(filepath.Join(folder, "version")))(t)); got != want || s.asked() != nil {
			t.Errorf("%s holds the %s commit, want the %s from the cache", address, got, want)
		}
	}
	for address, want := range map[string]string{"?ref=v9": "v9", "//../other": "outside its repository"} {
		if _, err := online().Base(t.Context(), s.URL+"/shop/web.git"+address); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func TestALocalCopyStandsInForEachSpellingOfItsAddress(t *testing.T) {
	isolate(t)
	Write(t, "copy/base/kustomization.yaml", "")
	pack(t, "packed", "1.0.0")
	pack(t, "packed", "1.1.0")
	f := fetch.New(fetch.Options{Local: map[string]string{
		"https://git.example/shop/web.git": "copy", "oci://charts.example/shop": "packed",
	}})
	for _, address := range []string{
		"https://git.example/shop/web//base?ref=v1", "git@git.example:shop/web.git/base",
		"ssh://git@git.example/shop/web/base",
	} {
		if got := Must(f.Base(t.Context(), address))(t); !strings.HasSuffix(got, filepath.Join("copy", "base")) {
			t.Errorf("%s is at %s", address, got)
		}
	}
	if _, err := f.Base(t.Context(), "https://git.example/shop/webhooks//base"); !errors.Is(err, fetch.ErrNotCached) {
		t.Errorf("a repository with a longer name: %v", err)
	}
	expectVersion(t, f, "oci://charts.example/shop", "1.0.0", "1.0.0")
	expectVersion(t, f, "oci://charts.example/shop/", "1.x", "1.1.0")
}

func TestADownloadThatIsCutOffIsTriedAgain(t *testing.T) {
	isolate(t)
	plain, _ := chartRepository(t, "", "1.0.0")
	oci, repository, _ := ociRegistry(t, "1.0.0")
	for s, address := range map[*server]string{plain: plain.URL, oci: repository} {
		s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.Contains(r.URL.Path, "/blobs/") && !strings.HasSuffix(r.URL.Path, ".tgz") {
				return false
			}
			whole := httptest.NewRecorder()
			s.handler.ServeHTTP(whole, r)
			w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()))
			_, _ = w.Write(whole.Body.Bytes()[:10])
			s.intercept = nil
			return true
		}
		if expectVersion(t, online(), address, "1.0.0", "1.0.0"); s.intercept != nil {
			t.Errorf("nothing of %s was cut off", address)
		}
	}
}

func TestRepositoriesAreReadAsHelmReadsThem(t *testing.T) {
	isolate(t)
	s, _ := chartRepository(t, "", "1.0.0")
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		if r.URL.RawQuery != "token=hunter2" {
			w.WriteHeader(http.StatusForbidden)
		}
		return r.URL.RawQuery != "token=hunter2"
	}
	expectVersion(t, online(), s.URL+"?token=hunter2", "1.0.0", "1.0.0")
	_, repository, _ := ociRegistry(t, "1.2", "1.2.1", "2.0.0+build")
	expectVersion(t, online(), repository, "1.2", "1.2")
	expectVersion(t, online(), repository, "2.x", "2.0.0+build")
}

func TestADamagedCheckoutIsFetchedAgain(t *testing.T) {
	isolate(t)
	served := t.TempDir()
	Write(t, filepath.Join(served, "shop", "web.git", "base", "version"), "first")
	t.Run("commit", func(t *testing.T) {
		t.Chdir(filepath.Join(served, "shop", "web.git"))
		Commit(t)
		Git(t, "tag", "v1.0.0")
	})
	address := gitServer(t, served).URL + "/shop/web.git//base?ref=v1.0.0"
	for _, damage := range []func(string) error{os.Remove, func(file string) error { return os.Truncate(file, 1) }} {
		file := filepath.Join(Must(online().Base(t.Context(), address))(t), "version")
		Must(0, damage(file))(t)
		if _, err := offline().Base(t.Context(), address); !errors.Is(err, fetch.ErrNotCached) {
			t.Errorf("a damaged checkout gives %v", err)
		}
		var runs sync.WaitGroup
		for range 3 {
			runs.Go(func() {
				if _, err := online().Base(t.Context(), address); err != nil {
					t.Error(err)
				}
			})
		}
		if runs.Wait(); string(Must(os.ReadFile(file))(t)) != "first" {
			t.Error("it is not mended")
		}
	}
}

func TestNoPartOfAPasswordIsShownOrSent(t *testing.T) {
	isolate(t)
	s := serve(t, http.NotFoundHandler())
	var shown []string
	f := fetch.New(fetch.Options{
		Dir: "cache", MayDownload: true, Progress: func(source string) { shown = append(shown, source) },
	})
	note := func(_ string, err error) { shown = append(shown, fmt.Sprint(err)) }
	host := strings.TrimPrefix(s.URL, "http://")
	for _, password := range []string{"hun/ter2", "hun/a/b/ter2", "hun?ter2", "hun#ter2", "hun%ter2"} {
		address := "://127.0.0.1:" + password + "@" + host + "/shop/web"
		note(f.Base(t.Context(), "http"+address+"//base"))
		note(f.File(t.Context(), "http"+address+"/values.yaml"))
		note(f.Repository(t.Context(), fetch.Repository{URL: "http" + address}))
		note(f.Chart(t.Context(), fetch.ChartRef{Repository: "http" + address, Name: "web"}))
		note(f.Artifact(t.Context(), fetch.Artifact{URL: "oci" + address}))
	}
	note(f.Chart(t.Context(), fetch.ChartRef{Repository: "oci://ci:hunter2@" + host, Name: "web", Version: "1.0.0"}))
	note(f.Artifact(t.Context(), fetch.Artifact{URL: "oci://ci:hunter2@" + host + "/web"}))
	for _, text := range shown {
		if strings.Contains(text, "hun") || strings.Contains(text, "ter2") || text == "<nil>" {
			t.Errorf("got %s, want an error without the password", text)
		}
	}
	Expect(t, s.asked())
}

// No address leads out of the folder that stands in for it, and none is shown with its password.
func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{"//base?ref=v1", ".git/../..", "/_git/a//b", "/İ/%2e%2e", "@a:22/b"} {
		f.Add(seed)
	}
	top := f.TempDir()
	fetcher := fetch.New(fetch.Options{Local: map[string]string{"https://git.example/shop/web": top}})
	top, _ = fetcher.Local("https://git.example/shop/web")
	f.Fuzz(func(t *testing.T, rest string) {
		address := "https://ci:hunter2@git.example/shop/web" + rest
		if path, err := fetcher.Base(t.Context(), address); err == nil && !strings.HasPrefix(path, top) {
			t.Errorf("%s is at %s", address, path)
		}
		if shown := fetch.Shown(address); strings.Count(shown, "hunter2") > strings.Count(rest, "hunter2") {
			t.Errorf("%s is shown", shown)
		}
	})
}
