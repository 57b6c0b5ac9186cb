package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and docs")

// TestScripts runs testdata/script. Scripts have the commands below, and $TESTDATA.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(filepath.Join(repository, "testdata", "script")))
}

func scriptParams(folder string) testscript.Params {
	return testscript.Params{
		Dir:           folder,
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("TESTDATA", filepath.Join(repository, "testdata"))
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("FLEETVET_OPENAPI_URL", "http://127.0.0.1:1/{release}") // nothing listens there
			env.Setenv("FLEETVET_CATALOG_URL", "http://127.0.0.1:1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "want": want, "serve": serve, "edit": edit,
		},
	}
}

// exits CODE PROGRAM ARG... is exec with an exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// edit FILE OLD NEW replaces the first OLD in a file.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	before, after, isThere := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !isThere {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+args[2]+after), 0o600))
}

// serve DIR serves a folder on loopback, at $SERVER. Once it has been asked anything, requests.log exists.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	files, log := http.FileServer(http.Dir(ts.MkAbs(args[0]))), ts.MkAbs("requests.log")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := os.WriteFile(log, []byte(r.URL.Path), 0o600); err != nil {
			panic(err)
		}
		files.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv("SERVER", server.URL)
}

// jsonReport is the JSON report as a user's program would read it.
type jsonReport struct {
	Summary  struct{ Objects, Errors, Warnings, Infos int }
	Findings []struct {
		Rule, Severity, Message, Hint, Path, Onset, BreaksIn string
		Object                                               struct{ APIVersion, Kind, Namespace, Name string }
		Location                                             struct {
			File         string
			Line, Column int
		}
		Targets  []struct{ Cluster, Version string }
		Origin   struct{ Type, Name string }
		Override struct{ Name string }
	}
	Skipped, Incomplete []struct{ Source, Reason string }
}

var wantComment = regexp.MustCompile("want ([a-z-]+)(?: `([^`]*)`)?")

// want ARG... FILE runs `fleetvet check` and holds the findings to FILE's comments. A line that causes one
// ends in "# want RULE `REGEXP`", which is matched against "message (hint)". A missing finding fails the
// test, and so does an extra one or anything incomplete.
func want(ts *testscript.TestScript, _ bool, args []string) {
	_ = ts.Exec("fleetvet", append([]string{"check", "-o", "json"}, args...)...) // the report tells
	var report jsonReport
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	var faults []string
	unmatched := report.Findings
	for at, line := range wantingLines(ts, args) {
		_, comment, _ := strings.Cut(line, "# ")
		for _, wanted := range wantComment.FindAllStringSubmatch(comment, -1) {
			match := -1
			for k, found := range unmatched {
				if found.Location.File == at.file && found.Location.Line == at.line && found.Rule == wanted[1] &&
					regexp.MustCompile(wanted[2]).MatchString(found.Message+" ("+found.Hint+")") {
					match = k
				}
			}
			if match < 0 {
				faults = append(faults, fmt.Sprintf("%s:%d: missing: %s", at.file, at.line, wanted[0]))
			} else {
				unmatched = slices.Delete(unmatched, match, match+1)
			}
		}
	}
	for _, found := range unmatched {
		faults = append(faults, fmt.Sprintf("%s:%d: unexpected: %s `%s (%s)`", found.Location.File, found.Location.Line,
			found.Rule, found.Message, found.Hint))
	}
	for _, gap := range report.Incomplete {
		faults = append(faults, "incomplete: "+gap.Source+": "+gap.Reason)
	}
	if faults != nil {
		ts.Fatalf("%s", strings.Join(faults, "\n"))
	}
}

type lineOfFile struct {
	file string
	line int
}

// wantingLines returns those of the last argument, or of the files below it, and those of the values given with -f.
func wantingLines(ts *testscript.TestScript, args []string) map[lineOfFile]string {
	lines := map[lineOfFile]string{}
	for i, arg := range args {
		if i < len(args)-1 && (i == 0 || args[i-1] != "-f") {
			continue
		}
		ts.Check(filepath.Walk(ts.MkAbs(arg), func(path string, info os.FileInfo, err error) error {
			if below, _ := filepath.Rel(ts.MkAbs(arg), path); err == nil && info.Mode().IsRegular() {
				for k, line := range strings.Split(ts.ReadFile(path), "\n") {
					lines[lineOfFile{filepath.Join(arg, below), k + 1}] = line
				}
			}
			return err
		}))
	}
	return lines
}
