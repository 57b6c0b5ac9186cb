// Package testenv starts real Kubernetes API servers and Karmada control planes on loopback, for
// tests and benchmarks. Programs are installed on first use into fleetvet-testenv under the
// user's cache folder. The default server needs only Go. Nothing outlives the test binary.
package testenv

import (
	"cmp"
	"crypto/rand"
	"errors"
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
	server := launch(t, options)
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

type sharedServer struct {
	once   sync.Once
	server *Server
}

var sharedServers sync.Map

// Shared returns the one server of that release ("" for the default) that the tests of a package
// share. It runs until the test binary exits. Tests keep apart by using [Client.Namespace].
func Shared(t testing.TB, release string) *Server {
	t.Helper()
	SkipIfShort(t)
	stored, _ := sharedServers.LoadOrStore(cmp.Or(release, defaultRelease), &sharedServer{})
	shared := stored.(*sharedServer)
	shared.once.Do(func() { shared.server = launch(t, Options{Release: release}) })
	if shared.server == nil {
		t.Fatal("the shared server has failed to start in another test")
	}
	return shared.server
}

// launch returns when the server is ready.
func launch(t testing.TB, options Options) *Server {
	options.Release = cmp.Or(options.Release, defaultRelease)
	for attempt := 1; ; attempt++ {
		server := &Server{processes: newGroup(t)}
		err := server.start(t, options)
		if err == nil {
			return server
		}
		server.Stop()
		if !errors.Is(err, errPortTaken) || attempt == 3 {
			t.Fatalf("start Kubernetes %s: %v", options.Release, err)
		}
	}
}

// Stop ends the server's processes and removes its files.
func (s *Server) Stop() { s.processes.stop() }

// start returns an error if a process does not get ready.
func (s *Server) start(t testing.TB, options Options) error {
	s.Certificate = newCertificate(t, s.processes.dir)
	ports := freePorts(t, 3)
	if err := s.startEtcd(t, ports[1], ports[2]); err != nil {
		return err
	}
	token, tokens := rand.Text(), filepath.Join(s.processes.dir, "tokens.csv")
	must(t, os.WriteFile(tokens, []byte(token+",admin,admin,system:masters\n"), 0o600))
	s.Client = newClient(t, s.processes.dir, cmp.Or(options.Context, "test"), &rest.Config{
		Host:            "https://127.0.0.1:" + ports[0],
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.Certificate.PEM},
	})
	s.flags = slices.Concat(s.servingFlags(ports[0]), s.aggregationFlags(), []string{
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
		s.flags = append(s.flags, "--disable-admission-plugins=ServiceAccount,Priority")
	}
	return s.startAPIServer(t, options.Release)
}

func (s *Server) startAPIServer(t testing.TB, release string) error {
	flags := slices.Clip(s.flags)
	if s.release = release; release < "1.24" {
		flags = append(flags, "--insecure-port=0")
	}
	s.processes.start(t, apiserverProgram(t, release), flags...)
	return s.processes.await(t, s.answers(t, "/readyz", "/api/v1/namespaces/default/services/kubernetes",
		"/api/v1/namespaces/kube-system"))
}

func (s *Server) startEtcd(t testing.TB, clientPort, peerPort string) error {
	etcd := toolProgram(t, "etcd", "go.etcd.io/etcd/server/v3")
	s.etcdURL = "http://127.0.0.1:" + clientPort
	peerURL := "http://127.0.0.1:" + peerPort
	s.processes.start(t, etcd, "--data-dir=etcd-data", "--unsafe-no-fsync", "--log-level=warn",
		"--heartbeat-interval=10", "--election-timeout=100",
		"--listen-client-urls="+s.etcdURL, "--advertise-client-urls="+s.etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	return s.processes.await(t, listens(clientPort))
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
