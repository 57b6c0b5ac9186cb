package cluster

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"net/url"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	// For each page, a server's cache goes through all the objects that are yet to come, so the cost of a long
	// list grows with the square of its pages. They start at kubectl's size, and double while they are light.
	firstPage   = 500
	largestPage = 2000
	lightPage   = 8 << 20
	// smallPage is where lists of large objects start.
	smallPage = 100
)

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
	// pageSize is that of the first page; zero stands for kubectl's.
	pageSize int
	// isRaw leaves each item as JSON.
	isRaw bool
	// isAtomic wants the objects of one moment, so the list fails where it would have to start over.
	isAtomic bool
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

// list passes on the objects that are not in seen yet, and adds them to it. So a page or a whole list can be
// asked for again, and list does that for as long as it brings anything new. It returns the last resourceVersion.
func (c *Cluster) list(ctx context.Context, l listing, seen seenObjects, each func(item)) (string, error) {
	apiVersion, kind := any(l.resource.GroupVersion().String()), any(l.resource.Kind)
	decode, first := decodeItem, cmp.Or(l.pageSize, firstPage)
	if l.isRaw {
		decode = decodeRawItem
	}
	token, limit, ceiling, backoff := "", first, largestPage, retries
	for {
		var got page
		before := len(seen)
		err := c.get(ctx, l.page(token, limit), func(answer *http.Response) (err error) {
			got, err = decodePage(answer.Body, decode, func(listed item) {
				listed.content["apiVersion"], listed.content["kind"] = apiVersion, kind // built-in lists leave them out
				if seen.add(listed.content) {
					each(listed)
				}
			})
			return err
		})
		advanced := len(seen) > before
		if advanced {
			backoff = retries
		}
		switch refused, isStatus := errors.AsType[*statusError](err); {
		case err == nil && got.next == "":
			return got.resourceVersion, nil
		case err == nil && got.next == token:
			return "", errors.New("the server gives the same page again and again")
		case err == nil:
			if token = got.next; got.items >= limit && got.bytes <= lightPage {
				limit = min(2*limit, ceiling)
			}
			continue
		case l.isAtomic && (token == "" || apierrors.IsGone(err)):
			return "", err
		case isStatus && apierrors.IsGone(err):
			// The server offers a token that goes on in newer data. Without one, this starts over.
			token = refused.status.Continue
		case apierrors.IsUnauthorized(err) && backoff == retries:
			// This answer has made client-go ask a credential plugin for a new token.
		case errors.Is(err, errTimeout) && advanced:
			ceiling = (len(seen) - before + 1) / 2 // half of what came in the time allowed
		case limit > first:
			ceiling = first
		case isStatus, errors.Is(err, errTimeout) && limit == first:
			return "", err
		}
		limit = min(limit, ceiling)
		if backoff.Steps == 0 || pause(ctx, backoff.Step()) != nil {
			return "", cmp.Or(context.Cause(ctx), err)
		}
	}
}
