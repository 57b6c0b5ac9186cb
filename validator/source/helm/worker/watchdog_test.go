//go:build unix

package worker

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

func chartWith(template string) *Chart {
	return NewChart(&Files{Loose: map[string][]byte{
		"Chart.yaml": []byte("{apiVersion: v2, name: a, version: 1.0.0}"), "templates/a.yaml": []byte(template),
	}})
}

var job = Job{Name: "a", Revision: 1, KubeVersion: "1.34", HasCluster: true}

// A process that is suspended stands for one on a busy machine.
func TestTimeInWhichAChartCannotRunIsNotItsOwn(t *testing.T) {
	for name, test := range map[string]struct {
		wasStopped bool
		pause      time.Duration
	}{"brief": {true, 2 * briefCPU}, "whole": {false, timeLimit + time.Second}} {
		if testing.Short() && name == "whole" {
			continue
		}
		chart := chartWith(`{{ $_ := lookup "v1" "Pod" "" "" }}{{ range 1000000 }}{{ end }}`)
		chart.Summarize(t.Context())
		chart.wasStopped.Store(test.wasStopped)
		process := idle.processes[len(idle.processes)-1].command.Process
		result := chart.Render(t.Context(), job, func(Query) ([]byte, error) {
			time.AfterFunc(5*time.Millisecond, func() {
				_ = process.Signal(syscall.SIGSTOP)
				time.Sleep(test.pause)
				_ = process.Signal(syscall.SIGCONT)
			})
			return []byte("{}"), nil
		})
		if result.Failures != nil {
			t.Errorf("%s: %+v", name, result.Failures)
		}
	}
}

func TestALoopOfLookupsIsStopped(t *testing.T) {
	chart := chartWith(`{{ range 1000000 }}{{ $_ := lookup "v1" "Pod" "" "" }}{{ end }}`)
	result := chart.Render(t.Context(), job, func(Query) ([]byte, error) { return []byte("{}"), nil })
	if len(result.Failures) != 1 || !strings.Contains(result.Failures[0].Message, "past the limit") {
		t.Errorf("got %+v", result.Failures)
	}
}
