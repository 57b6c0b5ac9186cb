package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fleetvet/fleetvet/validator/source/git"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// OpenBase returns what runs today: the files at base if that path exists, or else those of the merge base of that
// git revision and HEAD. Its groups, units and files go by the names of the input's, and what it lacks is empty.
// Call it before the input is read, and close the base when done.
//
// A base that is one file or folder stands for an input that is one too. Otherwise a folder that holds
// some of the input's paths stands for the working folder, and anything else for the input's only group.
func OpenBase(ctx context.Context, base string, input *Input) (*Input, error) {
	opened := &Input{paths: input.paths, options: input.options, head: input}
	opened.options.Stdin = nil
	info, err := os.Stat(base)
	if err == nil {
		err = opened.usePath(base, info)
	} else {
		var files *git.Tree
		files, err = input.revision(ctx, base)
		opened.tree, opened.closer = files, files
	}
	if err != nil {
		return nil, err
	}
	opened.paths = slices.DeleteFunc(slices.Clone(opened.paths), func(path string) bool {
		_, err := opened.tree.Stat(path)
		return path == "-" || errors.Is(err, os.ErrNotExist)
	})
	opened.tree = opened.options.Fetcher.Over(opened.tree)
	opened.open()
	opened.pairWith(input)
	return opened, nil
}

func (in *Input) usePath(base string, info os.FileInfo) error {
	if own, err := os.Stat(in.paths[0]); err == nil && len(in.paths) == 1 &&
		(own.IsDir() && info.IsDir() || own.Mode().IsRegular() && info.Mode().IsRegular()) {
		in.tree = tree.Moved(base, in.paths[0])
		return nil
	}
	if info.IsDir() && slices.ContainsFunc(in.paths, func(path string) bool {
		_, err := os.Stat(filepath.Join(base, path))
		return err == nil && filepath.IsLocal(path)
	}) {
		in.tree = tree.Moved(base, ".")
		return nil
	}
	groups := in.head.Groups()
	if entries, err := os.ReadDir(base); len(groups) > 1 && (err != nil || len(entries) > 0) {
		return fmt.Errorf("%s could be the base of %s or of %s: give a folder that is laid out like the input",
			base, groups[0].Name, groups[1].Name)
	}
	in.tree, in.paths, in.options.Only = tree.Disk{}.Cached(), []string{base}, ""
	if len(groups) == 1 {
		in.options.Live = groups[0].Name
	}
	return nil
}

func (in *Input) revision(ctx context.Context, name string) (*git.Tree, error) {
	return in.revisions.Try(name, func() (*git.Tree, error) { return in.findRevision(ctx, name) })
}

// lookUpBase has git find a revision while the input is walked.
func (in *Input) lookUpBase() {
	if _, err := os.Stat(in.options.Base); err != nil && in.options.Base != "" {
		go in.revision(context.Background(), in.options.Base) //nolint:errcheck // OpenBase gets the error.
	}
}

func (in *Input) findRevision(ctx context.Context, revision string) (*git.Tree, error) {
	var folders []string
	for _, path := range in.paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is no file or folder, and a git revision holds nothing of piped input: "+
				"render the base too, and name that file", revision)
		}
		if !tree.IsFolder(in.tree, path) {
			path = filepath.Dir(path)
		}
		folders = append(folders, in.tree.RealPath(path))
	}
	files, err := git.MergeBase(ctx, in.tree, folders[0], revision)
	if err != nil {
		return nil, err
	}
	for i, folder := range folders {
		if _, isInside := tree.Below(files.Root, folder); !isInside {
			return nil, fmt.Errorf("%s is outside the git checkout at %s, so %s says nothing of it",
				in.paths[i], files.Root, revision)
		}
	}
	return files, nil
}

// Close ends the git process that a base may have.
func (in *Input) Close() error {
	if in.closer != nil {
		return in.closer.Close()
	}
	return nil
}
