package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"oras.land/oras-go/v2/registry/remote/retry"
)

const maxDownload = 128 << 20

var errNotFound = errors.New("404 Not Found")

// A transport sends an account's credentials to its own host and to no other, after a redirect too.
type transport struct {
	// ctx is for Helm's registry client, whose calls take none.
	ctx     context.Context
	account account
	own     *url.URL
	toOwn   http.RoundTripper
}

// newClient returns a client that tries again when a server is busy or slow.
func newClient(ctx context.Context, of account) (*http.Client, error) {
	own, err := url.Parse(of.URL)
	if err != nil {
		return nil, err
	}
	toOwn, err := of.transport()
	return &http.Client{Transport: retry.NewTransport(transport{ctx, of, own, toOwn})}, err
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request, next := request.Clone(t.ctx), http.DefaultTransport
	if request.URL.Scheme == t.own.Scheme && request.URL.Host == t.own.Host {
		if next = t.toOwn; t.account.Username != "" {
			request.SetBasicAuth(t.account.Username, t.account.Password)
		}
	}
	response, err := next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxDownload)
	}
	return response, err
}

// read returns what is at a URL.
func read(ctx context.Context, as account, address string) ([]byte, error) {
	client, err := newClient(ctx, as)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(request.URL.Path, "gz") { // some servers call an archive's gzip an encoding, which Go would undo
		request.Header.Set("Accept-Encoding", "identity")
	}
	return retried(func() ([]byte, error) { return send(client, request) })
}

func send(client *http.Client, request *http.Request) ([]byte, error) {
	address := request.URL.String()
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Shown(address), cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w", Shown(address), errNotFound)
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", Shown(address), response.Status)
	}
	content, err := io.ReadAll(response.Body)
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, fmt.Errorf("%s is larger than %d MiB", Shown(address), maxDownload>>20)
	}
	return content, err
}
