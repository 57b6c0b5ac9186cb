package apply

import (
	"context"
	"errors"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A merge returns no document if nothing reaches the server's validation.
type merge func(scope.Way, *storedObject) (object.Document, []finding.Finding, error)

func (c *check) mergeOf(way scope.Way) (*apiserver.Strategy, merge) {
	if isServerSide(way) {
		return c.strategy.KeepingNulls(), c.applyServerSide
	}
	return c.strategy, c.patch
}

// Merged returns the request's live object and what it becomes, both in the version of the new one.
// Where nothing says which way is used, the live object's own marks do.
func Merged(ctx context.Context, r Request) (before, after object.Document, err error) {
	defer apiserver.Survive(&err)
	c := check{Request: r, ctx: ctx, sent: r.Object.Content, strategy: r.Outcome.Strategy()}
	c.seen = inspect(c.sent, r.Kind.Custom != nil)
	ways := waysOf(r.Scope.Way, c.sent)
	way := ways[0]
	if len(ways) > 1 || way == scope.Create {
		way = scope.ServerSide
		if _, hasLast := lastAppliedPath.Get(r.Old.Content); hasLast {
			way = scope.ClientSide
		}
	}
	old, err := c.live(way)
	if err != nil {
		return nil, nil, err
	}
	strategy, merge := c.mergeOf(way)
	merged, findings, err := merge(way, old)
	if merged == nil {
		if err == nil && finding.HasError(findings) {
			err = errors.New("it cannot be merged")
		}
		return old.doc, old.doc, err
	}
	if after, err = strategy.Updated(merged, old.doc, int(r.Schemas.Release)); err == nil {
		after, err = pruned(after, r.Kind, strategy, r.Schemas.Release)
	}
	return old.doc, after, err
}
