package interpreter

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/karmada-io/karmada/pkg/resourceinterpreter/customized/declarative/luavm"
	"github.com/karmada-io/karmada/pkg/util/interpreter/validation"
	lua "github.com/yuin/gopher-lua"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Any program that links this package, a test included, can so be its own worker.
func init() {
	if os.Getenv(workerVariable) != "" {
		serve()
		os.Exit(0)
	}
}

func serve() {
	calls, answers := bufio.NewReader(os.Stdin), os.Stdout
	os.Stdout = os.Stderr // what a script prints goes nowhere
	debug.SetMemoryLimit(memoryLimit / 2)
	debug.SetMaxStack(memoryLimit / 4)
	for {
		var c call
		if line, err := calls.ReadBytes('\n'); err != nil || utiljson.Unmarshal(line, &c) != nil {
			return
		}
		running, stop := context.WithTimeout(context.Background(), timeLimit)
		go watch(running)
		got, err := recovering(c.run)
		if err != nil && strings.Contains(err.Error(), context.DeadlineExceeded.Error()) {
			os.Exit(exitTime)
		} else if err != nil {
			got = answer{Error: firstLine(err.Error())}
		}
		line, _ := json.Marshal(got) // all of it has come from JSON
		if stop(); len(line) > answerLimit {
			os.Exit(exitMemory)
		}
		if _, err := answers.Write(append(line, '\n')); err != nil {
			return
		}
	}
}

// watch ends the process if it passes a limit while a script is running.
func watch(running context.Context) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for tick := time.Tick(2 * time.Millisecond); running.Err() == nil; <-tick {
		if metrics.Read(heap); heap[0].Value.Uint64() > memoryLimit {
			os.Exit(exitMemory)
		}
	}
	if running.Err() == context.DeadlineExceeded {
		os.Exit(exitTime)
	}
}

// run gives each call a fresh Lua state, so that no answer depends on the order of the calls.
func (c call) run() (got answer, err error) {
	vm := luavm.New(false, 1)
	state, err := vm.NewLuaState()
	if err != nil {
		return got, err
	}
	defer state.Close()
	if c.HasWholeStringLibrary {
		// A library that is loaded already would be left as it is.
		state.SetField(state.GetField(state.Get(lua.RegistryIndex), "_LOADED"), lua.StringLibName, lua.LNil)
		lua.OpenString(state)
	}
	vm.Pool.Put(state)
	switch c.Operation {
	case GetReplicas:
		total, demands, err := vm.GetReplicas(wrap(c.Object), c.Script)
		return answer{Replicas: int64(total), MakesDemands: demands != nil}, err
	case ReviseReplica:
		return changedTo(vm.ReviseReplica(wrap(c.Object), c.Replicas, c.Script))
	case Retain:
		return changedTo(vm.Retain(wrap(c.Object), wrap(c.Observed), c.Script))
	case GetDependencies:
		if got.Dependencies, err = vm.GetDependencies(wrap(c.Object), c.Script); err != nil {
			return got, err
		}
		return got, validation.VerifyDependencies(got.Dependencies)
	}
	_, err = state.LoadString(c.Script)
	return got, err
}
