package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func TestALiveClusterGetsOnlyItsOwnTree(t *testing.T) {
	t.Parallel()
	server, folder := testenv.Shared(t, ""), t.TempDir()
	archive, err := txtar.ParseFile(filepath.Join(repository, "testdata", "script", "flux.txtar"))
	must(t, err)
	must(t, txtar.Write(archive, folder))
	run := func(args ...string) liveRun {
		return runLive(t, server.Kubeconfig, append(args, "--kubeconfig", server.Kubeconfig, folder)...)
	}
	if unnamed := run("check", "-o", "json"); unnamed.code != 3 || len(unnamed.report().Incomplete) != 2 {
		t.Errorf("want each cluster incomplete, and exit code 3, not %d:\n%s", unnamed.code, unnamed.stdout)
	}
	if prod := run("diff", "--cluster", "prod"); !strings.Contains(prod.stdout, "Deployment shop/eu-web") ||
		strings.Contains(prod.stdout, "staging") {
		t.Errorf("want prod's objects alone:\n%s%s", prod.stdout, prod.stderr)
	}
}
