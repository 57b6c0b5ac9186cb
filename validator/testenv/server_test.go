package testenv

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestDefaultServer(t *testing.T) {
	t.Parallel()
	server := Start(t, Options{})
	version, err := server.Get(t.Context(), "/version")
	must(t, err)
	for _, want := range []string{`"gitVersion": "v0.0.0`, `"emulationMinor": "` + defaultRelease[2:]} {
		if !strings.Contains(string(version), want) {
			t.Errorf("/version lacks %s:\n%s", want, version)
		}
	}
	if _, err := server.As(t, "default", "nobody").Get(t.Context(), "/api/v1/pods"); !apierrors.IsForbidden(err) {
		t.Errorf("an account with no role lists pods with error %v, want Forbidden", err)
	}
	server.Stop()
	if _, err := server.Get(t.Context(), "/version"); err == nil {
		t.Error("the server answers after Stop")
	}
}

func TestNothingOutlivesAKilledTestBinary(t *testing.T) {
	t.Parallel()
	const role = "TESTENV_VICTIM"
	if os.Getenv(role) != "" {
		processes := newGroup(t)
		processes.start(t, "sleep", "600")
		fmt.Println(processes.children[0].process.Pid, processes.dir)
		time.Sleep(patience)
		return
	}
	victim := exec.Command(os.Args[0], "-test.run="+t.Name())
	victim.Env = append(os.Environ(), role+"=1")
	stdout, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, errors.Join(err, victim.Process.Kill()))
	_ = victim.Wait()
	pid, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	Eventually(t, func() error {
		if _, err := os.Stat(dir); err == nil {
			return errors.New("its folder is still there")
		}
		// Where nothing reaps orphans, a dead one stays listed, in state Z.
		if state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output(); len(state) > 0 && state[0] != 'Z' {
			return errors.New("its child still runs")
		}
		return nil
	})
}
