package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Repository is one revision of a git repository.
type Repository struct {
	URL string
	// Ref is a branch, a tag or a commit. Empty stands for the default branch.
	Ref string
	// IsRange says that Ref stands for the newest tag in a range of versions.
	IsRange bool
	// TagPrefix stands before the version in the tags that a range looks at.
	TagPrefix    string
	NoSubmodules bool
	// AllowsShortCommit says that a Ref which names no branch or tag may be the beginning of a commit's hash.
	AllowsShortCommit bool
	// SkipsShortVersions says that a range passes over tags such as v2 and 20240101.
	SkipsShortVersions bool
}

// Repository returns a folder with the files of a revision. The git program fetches them, with the user's settings.
func (f *Fetcher) Repository(ctx context.Context, r Repository) (string, error) {
	return f.get(ctx, download{
		key: fmt.Sprint("git ", r), address: r.URL, version: r.Ref, isPinned: isPinned(r.Ref), into: r.checkOut,
	})
}

// ofACheckout matches the variables by which a git hook would turn these commands on the user's own repository.
var ofACheckout = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|SHALLOW_FILE|GRAFT_FILE|` +
	`NAMESPACE|\w*OBJECT_DIRECTOR\w+)=`)

var shortCommit = regexp.MustCompile(`^[[:xdigit:]]{7,39}$`)

func (r Repository) checkOut(ctx context.Context, folder string) (digest, path string, err error) {
	if r.IsRange {
		if r.Ref, err = r.resolveRange(ctx, folder); err != nil {
			return "", "", err
		}
	}
	git := func(args ...string) (string, error) {
		return retried(func() (string, error) { return runGit(ctx, folder, args) })
	}
	for _, step := range [][]string{{"init", "--quiet", "--template="}, {"remote", "add", "--", "origin", r.URL}} {
		if _, err := git(step...); err != nil {
			return "", "", err
		}
	}
	commit := "FETCH_HEAD"
	_, err = git("fetch", "--quiet", "--depth=1", "--no-tags", "--", "origin", cmp.Or(r.Ref, "HEAD"))
	if err != nil && r.AllowsShortCommit && shortCommit.MatchString(r.Ref) { // which no server looks up
		commit = r.Ref + "^{commit}"
		_, err = git("fetch", "--quiet", "--tags", "origin")
	}
	if err != nil {
		return "", "", err
	}
	for _, step := range [][]string{
		{"checkout", "--quiet", "--detach", commit, "--"},
		{"submodule", "update", "--quiet", "--init", "--recursive"}, {"rev-parse", "HEAD"},
	} {
		if step[0] == "submodule" && r.NoSubmodules {
			continue
		}
		if commit, err = git(step...); err != nil {
			return "", "", err
		}
	}
	if r.NoSubmodules {
		commit += "-alone"
	}
	// Its settings hold the address, and with it perhaps a password.
	return commit, ".", os.RemoveAll(filepath.Join(folder, ".git"))
}

func (r Repository) resolveRange(ctx context.Context, folder string) (string, error) {
	listing, err := runGit(ctx, folder, []string{"ls-remote", "--tags", "--refs", "--", r.URL})
	if err != nil {
		return "", err
	}
	var versions []string
	for line := range strings.Lines(listing) {
		_, tag, _ := strings.Cut(strings.TrimSpace(line), "refs/tags/")
		if version, hasPrefix := strings.CutPrefix(tag, r.TagPrefix); hasPrefix {
			versions = append(versions, version)
		}
	}
	if r.SkipsShortVersions {
		versions = slices.DeleteFunc(versions, shortVersion.MatchString)
	}
	version, err := newest(Shown(r.URL), r.Ref, versions)
	if err != nil && !strings.ContainsAny(r.Ref, "*^~<>=, ") {
		return r.Ref, nil // such as 1.x, which may also be the name of a branch
	}
	return r.TagPrefix + version, err
}

func runGit(ctx context.Context, folder string, args []string) (string, error) {
	protocols := "https:http:ssh"
	if args[0] == "fetch" {
		protocols += ":file"
	}
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.autocrlf=false", "-c", "gc.auto=0"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.WaitDelay = folder, time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), ofACheckout.MatchString),
		"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL="+protocols, "LC_ALL=C")
	output, err := cmd.Output()
	if exit, hasRun := errors.AsType[*exec.ExitError](err); hasRun && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return strings.TrimSpace(string(output)), err
}
