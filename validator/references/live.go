package references

import (
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

// apiVersions holds the kinds that a live cluster is asked about.
var apiVersions = map[string]string{
	configMap: "v1", secret: "v1", claim: "v1", account: "v1", service: "v1", "Pod": "v1", "ReplicationController": "v1",
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "ReplicaSet": "apps/v1", "DaemonSet": "apps/v1",
	"CronJob": "batch/v1",
}

// A liveEntry is a cluster's answer about one object. Its zero value is for no answer.
type liveEntry struct {
	*entry
	isMissing bool
}

// mostRequests is how many objects are asked for at once.
const mostRequests = 8

// readLive asks for the objects that the input needs and lacks.
func (c *checker) readLive() {
	if c.Live == nil {
		return
	}
	c.live = map[address]liveEntry{}
	var wanted []address
	for _, e := range c.entries {
		for _, r := range e.references {
			_, isWanted := c.live[r.address]
			if !isWanted && !r.isOptional && c.objects[r.address] == nil && !c.isProvided(r.address) &&
				apiVersions[r.kind] != "" && isName(r.namespace) {
				c.live[r.address], wanted = liveEntry{}, append(wanted, r.address)
			}
		}
	}
	answers := make([]liveEntry, len(wanted))
	var requests errgroup.Group
	requests.SetLimit(mostRequests)
	for i, at := range wanted {
		requests.Go(func() error {
			answers[i] = c.get(at)
			return nil
		})
	}
	_ = requests.Wait() // none fails
	for i, at := range wanted {
		c.live[at] = answers[i]
	}
}

func (c *checker) get(at address) liveEntry {
	obj, err := c.Live.Get(c.ctx,
		object.Ref{APIVersion: apiVersions[at.kind], Kind: at.kind, Namespace: at.namespace, Name: at.name})
	switch {
	case err != nil:
		c.Unread(at.kind, err)
		return liveEntry{}
	case obj == nil:
		return liveEntry{isMissing: true}
	}
	return liveEntry{entry: newEntry(obj, nil)}
}

// list returns the live objects of a kind, and whether they are known.
func (c *checker) list(kind, namespace string) (entries []*entry, isKnown bool) {
	objects, err := c.Live.List(c.ctx, schema.FromAPIVersionAndKind(apiVersions[kind], kind).GroupKind(), namespace)
	if err != nil {
		c.Unread(kind, err)
	}
	for _, obj := range objects {
		entries = append(entries, newEntry(obj, nil))
	}
	return entries, err == nil
}
