package testenv

import (
	"path/filepath"
	"testing"
)

// Upgrade replaces the kube-apiserver with that of another release, on the same etcd and address.
// It stops the controllers.
func (s *Server) Upgrade(t testing.TB, release string) {
	t.Helper()
	s.processes.stopAllBut(1) // etcd
	s.resources.Clear()
	must(t, s.startAPIServer(t, release))
}

// StartControllers runs some controllers of kube-controller-manager beside a server, or all of them for "*".
// Only the releases from conda-forge have one; for the others it reports false.
func (s *Server) StartControllers(t testing.TB, controllers string) bool {
	t.Helper()
	if condaVersions[s.release] == "" {
		return false
	}
	flags := []string{
		"--kubeconfig=" + s.Kubeconfig, "--controllers=" + controllers, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=500", "--kube-api-burst=500", "--flex-volume-plugin-dir=" + s.processes.dir + "/flex",
	}
	if s.release < "1.24" {
		flags = append(flags, "--port=0")
	}
	s.processes.start(t, filepath.Join(filepath.Dir(apiserverProgram(t, s.release)), "kube-controller-manager"), flags...)
	return true
}
