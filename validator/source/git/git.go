// Package git reads the files of a revision with the git program. It writes nothing, fetches nothing,
// and uses only commands that run no hook, filter or other program that a repository names.
package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A repository runs git in a folder of a checkout.
type repository struct {
	folder string
}

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	// A partial clone would fetch what it lacks, by a program that its settings may name.
	cmd.Dir, cmd.Env = r.folder, append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

func (r repository) run(ctx context.Context, args ...string) (string, error) {
	output, err := r.command(ctx, args...).Output()
	if exit, hasRun := errors.AsType[*exec.ExitError](err); hasRun && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// MergeBase returns the files of the merge base of a revision and HEAD, in the checkout that holds folder.
// They can be read until the context ends or the tree is closed.
func MergeBase(ctx context.Context, disk tree.FS, folder, revision string) (*Tree, error) {
	root, err := repository{folder}.run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("%s is no file or folder, and git cannot look for such a revision: %w", revision, err)
	}
	r := repository{disk.RealPath(filepath.FromSlash(root))}
	commit, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%s is no file or folder, and no revision in this clone: %s", revision, howToFetch(revision))
	}
	if commit, err = r.run(ctx, "merge-base", commit, "HEAD"); err != nil {
		if isShallow, _ := r.run(ctx, "rev-parse", "--is-shallow-repository"); isShallow != "true" {
			return nil, fmt.Errorf("%s and HEAD have no commit in common: fetch and name the branch to merge into", revision)
		}
		return nil, fmt.Errorf("the merge base of %s and HEAD is not in this shallow clone: %s", revision, fetchHistory)
	}
	listing, err := r.run(ctx, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, fetchContents)
	}
	return newTree(disk, r.folder, listing, &blobs{cmd: r.command(ctx, "cat-file", "--batch")}), nil
}

const (
	fetchHistory  = "run `git fetch --unshallow`, or check out with fetch-depth: 0"
	fetchContents = "if this is a partial clone, run `git fetch --refetch --no-filter`"
)

func howToFetch(revision string) string {
	if strings.ContainsAny(revision, "~^") {
		return fetchHistory
	}
	if branch, isRemote := strings.CutPrefix(revision, "origin/"); isRemote {
		return fmt.Sprintf("run `git fetch origin %s:refs/remotes/%s`", branch, revision)
	}
	return fmt.Sprintf("run `git fetch origin %s` and name FETCH_HEAD", revision)
}

// blobs asks one git process, which starts at the first question, for the contents of files.
type blobs struct {
	mu       sync.Mutex
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	// err is why no more can be read.
	err error
}

func (b *blobs) start() error {
	var err error
	if b.requests, err = b.cmd.StdinPipe(); err != nil {
		return err
	}
	replies, err := b.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	b.replies = bufio.NewReader(replies)
	return b.cmd.Start()
}

func (b *blobs) read(id string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil && b.requests == nil {
		b.err = b.start()
	}
	if b.err != nil {
		return nil, b.err
	}
	_, _ = io.WriteString(b.requests, id+"\n") // if git has ended, there is no reply either
	header, _ := b.replies.ReadString('\n')
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return nil, errors.New("git does not have its content: " + fetchContents)
	}
	text := make([]byte, size+len("\n"))
	_, b.err = io.ReadFull(b.replies, text)
	return text[:size], b.err
}

func (b *blobs) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err = os.ErrClosed; b.cmd.Process == nil || b.cmd.ProcessState != nil {
		return nil
	}
	return errors.Join(b.requests.Close(), b.cmd.Wait())
}
