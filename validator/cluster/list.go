package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"net/http"
	"net/url"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	// For each page, a server's cache goes through all the objects that are yet to come, so the cost of a long
	// list grows with the square of its pages. They start at kubectl's size, and double while they are light.
	firstPage   = 500
	largestPage = 2000
	lightPage   = 8 << 20

	longestStatus = 64 << 10
)

// A refusal is an answer other than 200.
type refusal struct {
	code   int
	status metav1.Status
}

func (r *refusal) Error() string {
	if r.status.Message == "" {
		return fmt.Sprintf("%d %s", r.code, http.StatusText(r.code))
	}
	return fmt.Sprintf("%d %s: %s", r.code, http.StatusText(r.code), r.status.Message)
}

func refusedWith(err error, code int) bool {
	refused, isRefusal := errors.AsType[*refusal](err)
	return isRefusal && refused.code == code
}

// get passes the body of the answer to read.
func (c *Cluster) get(ctx context.Context, path string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address+path, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		refused := &refusal{code: response.StatusCode}
		// A proxy on the way may answer with something else than a Status. Then the code says it all.
		_ = json.NewDecoder(io.LimitReader(response.Body, longestStatus)).Decode(&refused.status)
		return refused
	}
	if err := read(response.Body); err != nil {
		return err
	}
	// Only a body that was read to its end leaves its connection fit for the next request.
	_, _ = io.CopyN(io.Discard, response.Body, longestStatus)
	return nil
}

func (c *Cluster) probe(ctx context.Context, path string) error {
	return c.get(ctx, path, func(io.Reader) error { return nil })
}

// withoutURL drops the request's address, with its long continue token, from an error.
func withoutURL(err error) error {
	if failed, isURLError := errors.AsType[*url.Error](err); isURLError {
		return failed.Err
	}
	return err
}

// seenObjects remembers objects by a hash of their uid, which keeps it small.
type seenObjects map[uint64]struct{}

var uidSeed = maphash.MakeSeed()

func (s seenObjects) add(content object.Document) (isNew bool) {
	identity := object.Field[string](content, "metadata", "uid")
	if identity == "" {
		obj := object.RefOf(content)
		identity = obj.APIVersion + " " + obj.String()
	}
	before := len(s)
	s[maphash.String(uidSeed, identity)] = struct{}{}
	return len(s) > before
}

// A listing is one collection to page through.
type listing struct {
	resource            Resource
	namespace, selector string
}

func (l listing) String() string {
	if l.namespace == "" {
		return l.resource.String()
	}
	return l.resource.String() + " in " + l.namespace
}

func (l listing) page(token string, limit int) string {
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	if l.selector != "" {
		query.Set("labelSelector", l.selector)
	}
	if token != "" {
		query.Set("continue", token)
	}
	return l.resource.path(l.namespace) + "?" + query.Encode()
}

// list passes on the objects that are not in seen yet, and adds them to it. So a page or a whole
// list can be asked for again, and list does that for as long as it brings anything new.
func (c *Cluster) list(ctx context.Context, l listing, seen seenObjects, each func(item)) error {
	apiVersion, kind := any(l.resource.GroupVersion().String()), any(l.resource.Kind)
	token, limit, ceiling, setbacks := "", firstPage, largestPage, 0
	for {
		var got page
		before := len(seen)
		err := c.get(ctx, l.page(token, limit), func(body io.Reader) (err error) {
			got, err = decodePage(body, func(listed item) {
				listed.content["apiVersion"], listed.content["kind"] = apiVersion, kind // built-in lists leave them out
				if seen.add(listed.content) {
					each(listed)
				}
			})
			return err
		})
		advanced := len(seen) > before
		if advanced {
			setbacks = 0
		}
		switch refused, isRefusal := errors.AsType[*refusal](err); {
		case err == nil && got.next == "":
			return nil
		case err == nil && got.next == token:
			return errors.New("the server gives the same page again and again")
		case err == nil:
			if token = got.next; got.items >= limit && got.bytes <= lightPage {
				limit = min(2*limit, ceiling)
			}
			continue
		case refusedWith(err, http.StatusGone):
			// The server offers a token that goes on in newer data. Without one, this starts over.
			token = refused.status.Continue
		case refusedWith(err, http.StatusUnauthorized) && setbacks == 0:
			// This answer has made client-go ask a credential plugin for a new token.
		case errors.Is(err, errTimeout) && advanced:
			ceiling = (len(seen) - before + 1) / 2 // half of what came in the time allowed
		case limit > firstPage:
			ceiling = firstPage
		case isRefusal, errors.Is(err, errTimeout) && limit == firstPage:
			return err
		}
		limit = min(limit, ceiling)
		if setbacks++; setbacks == attempts || pause(ctx, backoff(setbacks)) != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}
