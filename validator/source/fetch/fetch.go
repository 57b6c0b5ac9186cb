// Package fetch finds a local copy of the remote charts and bases that an input names: in a folder that the
// user has given for it, in the cache or, if the user allows that, by downloading it there.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
)

const (
	mostDownloads   = 8
	downloadTimeout = 5 * time.Minute
)

// ErrNotCached is why a source is missing from a run that may not download.
var ErrNotCached = errors.New(finding.NotCached)

// Options say where sources may come from.
type Options struct {
	// Dir is the cache. Empty stands for none.
	Dir string
	// MayDownload is the only thing that lets a Fetcher open a connection.
	MayDownload bool
	// Local holds, by URL, the paths that stand in for repositories and charts.
	Local map[string]string
	// Progress, if set, is told of each download as it starts, by one goroutine at a time.
	Progress func(source string)
}

// A Fetcher looks for each source once. It is safe for concurrent use.
type Fetcher struct {
	options Options
	cache   cache
	local   []standIn

	found    memo.Map[string, string]
	indexes  memo.Map[string, *index]
	accounts func() ([]account, error)
	slots    *semaphore.Weighted
	progress sync.Mutex
	missing  atomic.Int64
}

// New reads nothing until a source is asked for.
func New(options Options) *Fetcher {
	return &Fetcher{
		options: options, cache: newCache(options.Dir), local: standIns(options.Local),
		accounts: sync.OnceValues(readAccounts), slots: semaphore.NewWeighted(mostDownloads),
	}
}

// Missing counts the sources that were asked for, and that only a download could have given.
func (f *Fetcher) Missing() int { return int(f.missing.Load()) }

// A download is one source that is not local.
type download struct {
	// key tells it from all others. Messages name it by its address and its version, if it has one.
	key, address, version string
	// isPinned says that it never changes, so that a cached copy is as good as a new one.
	isPinned bool
	// isOptional says that the input does not name it, so that it is never missing.
	isOptional bool
	// into writes it below an empty folder, and returns a digest of the content and its path there.
	into func(ctx context.Context, folder string) (digest, path string, err error)
}

// withOptions returns the key of a download that some rare options may make another.
func withOptions(key string, options ...string) string {
	return strings.TrimRight(key+"\n"+strings.Join(options, "\n"), "\n")
}

func (f *Fetcher) get(ctx context.Context, d download) (string, error) {
	return f.found.Try(d.key, func() (string, error) {
		if err := checkCredentials(d.address); err != nil {
			return "", err
		}
		if path, isCached := f.cache.find(d.key); isCached && (d.isPinned || !f.options.MayDownload) {
			return path, nil
		}
		if !f.options.MayDownload {
			if !d.isOptional {
				f.missing.Add(1)
			}
			return "", ErrNotCached
		}
		if err := f.slots.Acquire(ctx, 1); err != nil {
			return "", err
		}
		defer f.slots.Release(1)
		f.announce(strings.TrimSpace(Shown(d.address) + " " + d.version))
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		path, err := f.cache.keep(d.key, func(folder string) (string, string, error) { return d.into(ctx, folder) })
		if err != nil {
			return "", fmt.Errorf("it could not be fetched: %s", Shown(err.Error()))
		}
		return path, nil
	})
}

var transient = regexp.MustCompile(
	`error: (429|5\d\d)|timed out|reset by peer|(early|unexpected|:) EOF|unexpected disconnect|stream error|GOAWAY`)

// retried tries again what is cut off. An HTTP client does so by itself only for a server that is busy.
func retried[T any](try func() (T, error)) (result T, err error) {
	isTransient := func(err error) bool { return transient.MatchString(err.Error()) }
	_ = retry.OnError(wait.Backoff{Steps: 3, Duration: 250 * time.Millisecond, Factor: 4}, isTransient, func() error {
		result, err = try()
		return err
	})
	return result, err
}

func (f *Fetcher) announce(source string) {
	if f.options.Progress != nil {
		f.progress.Lock()
		defer f.progress.Unlock()
		f.options.Progress(source)
	}
}
