package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/source/tree"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

// enterBranch leaves the test on a branch from which main has moved on.
func enterBranch(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	sourcetest.Write(t, "a b/é.yaml", "base")
	for link, target := range map[string]string{"link": "a b", "loop": "loop"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	sourcetest.Commit(t)
	sourcetest.Git(t, "update-index", "--add", "--cacheinfo", "160000,"+sourcetest.Git(t, "rev-parse", "HEAD")+",module")
	sourcetest.Git(t, "commit", "--message=module")
	sourcetest.Git(t, "branch", "change")
	sourcetest.Write(t, "a b/é.yaml", "main")
	sourcetest.Commit(t)
	sourcetest.Git(t, "checkout", "change")
	sourcetest.Write(t, "a b/é.yaml", "head")
	sourcetest.Write(t, "new.yaml", "head")
	sourcetest.Commit(t)
}

func TestReadsTheMergeBase(t *testing.T) {
	enterBranch(t)
	t.Chdir("a b")
	files := sourcetest.Must(MergeBase(t.Context(), tree.Disk{}, ".", "main"))(t)
	for path, want := range map[string]string{
		"é.yaml": "base", "../link/é.yaml": "base", filepath.Join(files.Root, "link", "é.yaml"): "base",
		"../loop": "too many links", "../module/a.yaml": "submodule", ".": "not a regular file",
	} {
		if text, err := files.ReadFile(path, 10); !strings.Contains(fmt.Sprint(string(text), err), want) {
			t.Errorf("%s gives %q, %v; want %s", path, text, err, want)
		}
	}
	if _, err := files.Stat("../new.yaml"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a new file gives %v", err)
	}
	if err := errors.Join(files.Close(), files.Close()); err != nil {
		t.Error(err)
	}
}

func TestLeavesTheCheckoutAlone(t *testing.T) {
	enterBranch(t)
	sourcetest.Write(t, ".git/info/attributes", "* filter=mark diff=mark\n")
	for _, setting := range []string{"core.fsmonitor", "filter.mark.smudge", "filter.mark.clean", "diff.mark.textconv"} {
		sourcetest.Git(t, "config", setting, "touch ran")
	}
	before := sourcetest.Must(os.Stat(".git/index"))(t)
	files := sourcetest.Must(MergeBase(t.Context(), tree.Disk{}, ".", "main"))(t)
	defer files.Close()
	text := sourcetest.Must(files.ReadFile("a b/é.yaml", 10))(t)
	if _, err := os.Stat("ran"); err == nil || string(text) != "base" {
		t.Errorf("a program of the repository's has run, and the text is %q", text)
	}
	if after := sourcetest.Must(os.Stat(".git/index"))(t); !after.ModTime().Equal(before.ModTime()) {
		t.Error("the index was written")
	}
}

func TestSaysWhatToFetch(t *testing.T) {
	enterBranch(t)
	sourcetest.Git(t, "config", "uploadpack.allowFilter", "true")
	origin := "file://" + sourcetest.Must(os.Getwd())(t)
	for _, test := range []struct{ clone, revision, want string }{
		{"--single-branch", "origin/main", "git fetch origin main:refs/remotes/origin/main"},
		{"--single-branch", "--all", "no revision in this clone"},
		{"--depth=1", "HEAD~1", "git fetch --unshallow"},
		{"--depth=1 --no-single-branch", "origin/main", "git fetch --unshallow"},
		{"--filter=blob:none", "origin/main", "git fetch --refetch --no-filter"},
	} {
		clone := t.TempDir()
		sourcetest.Git(t, append(strings.Fields("clone "+test.clone), origin, clone)...)
		files, err := MergeBase(t.Context(), tree.Disk{}, clone, test.revision)
		if err == nil { // some releases of git list a file that they lack
			_, err = files.ReadFile(filepath.Join(clone, "a b", "é.yaml"), 10)
			_ = files.Close()
		}
		if !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s in a clone with %s gives %v", test.revision, test.clone, err)
		}
	}
}
