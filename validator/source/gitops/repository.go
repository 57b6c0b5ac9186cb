package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/git"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A repository is the one that some of the input is in.
type repository struct {
	// root is its top, named the way the user names the input.
	root       string
	isCheckout bool
	remotes    func() []string
	// isOwn holds the addresses that are used with a path that exists here.
	isOwn sync.Map
	// appliers holds, by real path, the folders that its appliers name, each with the files of those.
	appliers func() map[string][]string
}

// rootOf returns the top of the git checkout that a path is in or, outside git, the path's own folder.
func rootOf(given string) (root string, isCheckout bool) {
	var disk tree.Disk
	if root = filepath.Clean(given); !tree.IsFolder(disk, root) {
		root = filepath.Dir(root)
	}
	top := git.Top(disk.RealPath(root))
	if top == "" {
		return root, false
	}
	if relative, err := filepath.Rel(disk.RealPath("."), top); err == nil && !filepath.IsAbs(given) {
		return relative, true
	}
	return top, true
}

func (w *walk) newRepository(ctx context.Context, root string, isCheckout bool) *repository {
	r := &repository{root: root, isCheckout: isCheckout}
	r.remotes = sync.OnceValue(func() (addresses []string) {
		if isCheckout {
			addresses = git.Remotes(ctx, root)
		}
		return addresses
	})
	r.appliers = sync.OnceValue(func() map[string][]string { return w.scan(root, root) })
	return r
}

// A Remote is a repository as an applier names it.
type Remote struct {
	// URL is empty for the one that the applier itself is in.
	URL string
	// Revision is a branch, a tag or a commit, or empty for the default branch.
	Revision string
	// Fetch downloads it, unless URL is empty.
	Fetch func() (string, error)
}

// A Folder is the top of a repository, or of something that stands for one.
type Folder struct {
	Files tree.FS
	Root  string
	// Doubt says why a path that is not in the folder may be in the real one. It is empty if none is.
	Doubt string
}

// Open finds a repository that the applier reads a path of. If it reports false, the step has to stop.
func (s *Step) Open(remote Remote, path string) (Folder, bool) {
	here := Folder{Files: s.Files, Root: s.view.repository.root, Doubt: s.view.repository.doubt(s.Files, path)}
	if !slices.Contains([]string{"", "HEAD", "main", "master"}, strings.TrimPrefix(remote.Revision, "refs/heads/")) {
		here.Doubt = "it may be in the revision " + finding.Quote(remote.Revision) + ": give a checkout of that with --source"
	}
	if remote.URL == "" {
		return here, true
	}
	if strings.Contains(remote.URL, "{{") {
		s.Incomplete("its address has a parameter that nothing fills in: add the cluster Secret or file that has it")
		return Folder{}, false
	}
	switch local, isGiven, err := s.Fetcher.LocalAt(s.Context, remote.URL, remote.Revision); {
	case !isGiven:
	case local == s.Files.RealPath(here.Root):
		return here, true
	case err != nil:
		s.Lacks(fetch.Shown(remote.URL), err)
		return Folder{}, false
	default:
		return Folder{Files: s.Files, Root: s.Fetcher.Named(local)}, true
	}
	if ask(s, func(v view) bool { return v.repository.has(s.Files, remote.URL, path) }, func(a, b bool) bool {
		return a == b
	}) {
		return here, true
	}
	if s.Wait() {
		return Folder{}, false
	}
	root, err := remote.Fetch()
	if err != nil {
		s.Lacks(fetch.Shown(remote.URL), err)
	}
	return Folder{Files: s.Files, Root: root}, err == nil
}

// has reports whether an address is the repository's own: by git, or since it is used with a path that exists here.
func (r *repository) has(files tree.FS, address, path string) bool {
	key := fetch.Canonical(address)
	if path = filepath.Join(".", path); path != "." && filepath.IsLocal(path) {
		if _, err := files.Stat(filepath.Join(r.root, path)); err == nil {
			r.isOwn.Store(key, true)
		}
	}
	_, isOwn := r.isOwn.Load(key)
	return isOwn || slices.ContainsFunc(r.remotes(), func(remote string) bool { return fetch.Canonical(remote) == key })
}

func (r *repository) doubt(files tree.FS, path string) string {
	if text, err := files.ReadFile(filepath.Join(r.root, ".gitmodules"), 1<<20); err == nil {
		for folder := range tree.Up(filepath.Join(".", path)) {
			if strings.Contains(string(text)+"\n", "path = "+filepath.ToSlash(folder)+"\n") {
				return "it is in a git submodule: check that out"
			}
		}
	}
	for above := range tree.Up(filepath.Dir(files.RealPath(r.root))) {
		if !r.isCheckout && above != filepath.Dir(above) && filepath.Join(".", path) != "." &&
			tree.IsFolder(files, filepath.Join(above, path)) {
			return "outside git, the path given is taken for the top of the repository: name the top itself"
		}
	}
	return ""
}

// Holds reports whether a path stays in the folder, through links too.
func (f Folder) Holds(path string) bool {
	_, isInside := tree.Below(f.Files.RealPath(f.Root), f.Files.RealPath(path))
	return isInside
}

// Outside is how a message says that a path leaves its folder.
const Outside = "is outside the repository"

// Locate returns where a path that the applier has at a field leads. If it reports false, the step has to stop.
func (s *Step) Locate(in Folder, path string, field object.Path) (string, bool) {
	located := filepath.Join(in.Root, filepath.FromSlash(path))
	_, err := in.Files.Stat(located)
	switch shown := finding.Quote(path); {
	case !in.Holds(located):
		s.Fail(finding.SyncFailed.At(field, "the path %s %s", shown, Outside))
	case s.Ignores(located):
		s.Skip("what it applies matches --ignored-path-patterns")
	case err == nil:
		return located, true
	case s.mayBeFilledIn(path):
		s.Incomplete(fmt.Sprintf("its path %s has %s", shown, unknownVariable))
	case !errors.Is(err, fs.ErrNotExist):
		s.Incomplete(err.Error())
	case in.Doubt != "":
		s.Incomplete(fmt.Sprintf("there is no %s here, but %s", shown, in.Doubt))
	default:
		found := finding.SyncFailed.At(field, "the path %s does not exist", shown)
		if found.Hint = in.didYouMean(located); found.Hint == "" && field.Last().Key != "" {
			found.Hint = "it counts from the top of the repository"
		}
		s.Fail(found)
	}
	return "", false
}

// mayBeFilledIn is false for what an ApplicationSet has left, unless a cluster's Secret may supply that.
func (s *Step) mayBeFilledIn(path string) bool {
	return strings.Contains(path, "${") ||
		strings.Contains(path, "{{") && (!s.IsApplied || strings.Contains(path, "metadata."))
}

// didYouMean suggests a path from the folder's top, with the first step that does not exist put right.
func (f Folder) didYouMean(path string) string {
	for missing := range tree.Up(path) {
		entries, err := f.Files.ReadDir(filepath.Dir(missing))
		if err != nil {
			continue
		}
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		name := finding.Closest(filepath.Base(missing), names)
		meant, _ := filepath.Rel(f.Root, filepath.Join(filepath.Dir(missing), name, path[len(missing):]))
		if name != "" {
			return "did you mean " + finding.Quote(filepath.ToSlash(meant)) + "?"
		}
		break
	}
	return ""
}

// Root returns the top of the repository that the applier is in.
func (s *Step) Root() string { return s.view.repository.root }
