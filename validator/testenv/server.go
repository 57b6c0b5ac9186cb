// Package testenv starts real Kubernetes API servers and Karmada control planes on loopback, for
// tests and benchmarks. Programs are installed on first use into fleetvet-testenv under the
// user's cache folder. The default server needs only Go. Nothing outlives the test binary.
package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Options choose a server. The zero value is the default one.
type Options struct {
	// Release is one of [Releases]. The default is the one that this module requires, built with
	// no version stamp, so that it reports gitVersion v0.0.0.
	Release string
	// Context names the kubeconfig's context; "test" by default.
	Context string
	// Flags are further kube-apiserver flags.
	Flags []string
	// AllPlugins keeps ServiceAccount and Priority admission on. A pod then needs its account, which nothing makes.
	AllPlugins bool
}

// A Server is a kube-apiserver with an etcd of its own. It enforces RBAC, allows privileged
// containers, and runs without ServiceAccount and Priority admission. No controller runs beside it.
type Server struct {
	// Client acts as the user "admin", who may do anything.
	*Client
	// Certificate is the server's own. Other servers on loopback may serve with it too.
	Certificate Certificate

	processes *group
	etcdURL   string
	// flags are those of the kube-apiserver that every release takes.
	flags   []string
	release string
}

// Start starts a server that stops when the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	SkipIfShort(t)
	server, err := Launch(t.Context(), options)
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

// SkipIfShort skips a test that needs a server or another program under -short.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short starts no server")
	}
}

var sharedServers sync.Map

// Shared returns the one server of that release ("" for the default) that the tests of a package
// share. It runs until the test binary exits. Tests keep apart by using [Client.Namespace].
func Shared(t testing.TB, release string) *Server {
	t.Helper()
	SkipIfShort(t)
	release = cmp.Or(release, defaultRelease)
	launch, _ := sharedServers.LoadOrStore(release, sync.OnceValues(func() (*Server, error) {
		return Launch(context.Background(), Options{Release: release})
	}))
	server, err := launch.(func() (*Server, error))()
	must(t, err)
	return server
}

// Launch starts a server outside a test, and returns when it is ready. The caller stops it.
func Launch(ctx context.Context, options Options) (*Server, error) {
	options.Release = cmp.Or(options.Release, defaultRelease)
	for attempt := 1; ; attempt++ {
		processes, err := newGroup()
		if err != nil {
			return nil, err
		}
		server := &Server{processes: processes}
		if err = server.launch(ctx, options); err == nil {
			return server, nil
		}
		server.Stop()
		if !errors.Is(err, errPortTaken) || attempt == 3 {
			return nil, fmt.Errorf("start Kubernetes %s: %w", options.Release, err)
		}
	}
}

// Stop ends the server's processes and removes its files.
func (s *Server) Stop() { s.processes.stop() }

func (s *Server) launch(ctx context.Context, options Options) error {
	var err error
	if s.Certificate, err = newCertificate(s.processes.dir); err != nil {
		return err
	}
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	if err := s.startEtcd(ctx, ports[1], ports[2]); err != nil {
		return err
	}
	token, tokens := rand.Text(), filepath.Join(s.processes.dir, "tokens.csv")
	if err := os.WriteFile(tokens, []byte(token+",admin,admin,system:masters\n"), 0o600); err != nil {
		return err
	}
	s.Client, err = newClient(s.processes.dir, cmp.Or(options.Context, "test"), &rest.Config{
		Host:            "https://127.0.0.1:" + ports[0],
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.Certificate.PEM},
	})
	if err != nil {
		return err
	}
	flags := slices.Concat(s.servingFlags(ports[0]), s.aggregationFlags(), []string{
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", // it refuses a loopback address
		"--service-cluster-ip-range=10.96.0.0/12",
		"--token-auth-file=" + tokens,
		"--authorization-mode=RBAC",
		"--allow-privileged",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + s.Certificate.KeyFile,
		"--service-account-signing-key-file=" + s.Certificate.KeyFile,
	}, options.Flags)
	if !options.AllPlugins {
		flags = append(flags, "--disable-admission-plugins=ServiceAccount,Priority")
	}
	s.flags = flags
	return s.startAPIServer(ctx, options.Release)
}

func (s *Server) startAPIServer(ctx context.Context, release string) error {
	apiserver, err := apiserverProgram(ctx, release)
	if err != nil {
		return err
	}
	flags := slices.Clip(s.flags)
	if s.release = release; release < "1.24" {
		flags = append(flags, "--insecure-port=0")
	}
	if err := s.processes.start(apiserver, flags...); err != nil {
		return err
	}
	return s.processes.await(ctx, s.answers(ctx, "/readyz", "/api/v1/namespaces/default/services/kubernetes",
		"/api/v1/namespaces/kube-system"))
}

func (s *Server) startEtcd(ctx context.Context, clientPort, peerPort string) error {
	etcd, err := toolProgram(ctx, "etcd", "go.etcd.io/etcd/server/v3")
	if err != nil {
		return err
	}
	s.etcdURL = "http://127.0.0.1:" + clientPort
	peerURL := "http://127.0.0.1:" + peerPort
	err = s.processes.start(etcd, "--data-dir=etcd-data", "--unsafe-no-fsync", "--log-level=warn",
		"--heartbeat-interval=10", "--election-timeout=100",
		"--listen-client-urls="+s.etcdURL, "--advertise-client-urls="+s.etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	return s.processes.await(ctx, listens(clientPort))
}

// servingFlags are those that kube-apiserver and an aggregated API server have in common.
func (s *Server) servingFlags(port string) []string {
	return []string{
		"--etcd-servers=" + s.etcdURL,
		"--bind-address=127.0.0.1",
		"--secure-port=" + port,
		"--tls-cert-file=" + s.Certificate.File,
		"--tls-private-key-file=" + s.Certificate.KeyFile,
	}
}

// aggregationFlags let the server tell an aggregated API server who is calling.
func (s *Server) aggregationFlags() []string {
	return []string{
		"--proxy-client-cert-file=" + s.Certificate.File,
		"--proxy-client-key-file=" + s.Certificate.KeyFile,
		"--requestheader-client-ca-file=" + s.Certificate.File,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
