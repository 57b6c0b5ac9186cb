package check

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/apiserver/admission"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
	"github.com/fleetvet/fleetvet/validator/structure"
)

// quotas gathers what the input's objects take of quotas, to add that up once all are checked. Its zero value is ready.
type quotas struct {
	mu       sync.Mutex
	accounts map[quotaAccount]map[object.Key]admission.QuotaUsage
}

// A quotaAccount is one namespace on one target of a scope.
type quotaAccount struct {
	in        *groupScope
	target    int
	namespace string
}

// noteCharges leaves out what a refused object would take.
func (r *run) noteCharges(ctx context.Context, in *groupScope, obj, old *object.Object,
	responses []validator.Response,
) {
	var before []validator.Response
	for _, response := range responses {
		if len(response.Charges) == 0 {
			continue
		}
		i := slices.Index(in.Targets, response.Target)
		reread, target := source.Reread(obj), response.Target.Ref()
		entry := admission.QuotaUsage{
			Position: obj.Position(), Charges: response.Charges, IsLive: old != nil && old.Source == nil,
			Report: func(found finding.Finding) {
				found.Targets = []finding.TargetRef{target}
				r.to.Report(in.Namespaced(reread()), found)
			},
		}
		if old == obj {
			entry.Before = response.Charges
		} else if old != nil {
			if before == nil {
				before = r.asStored(ctx, in, old)
			}
			entry.Before = before[i].Charges
		}
		if r.validator.IsRefused(obj, response) {
			entry.Charges = nil
		}
		key := r.keyOf(in.group, obj)
		if object.Field[string](obj.Content, "metadata", "name") == "" {
			key.Name += obj.Source.Start().String() // each generateName makes a new object
		}
		r.quotas.add(quotaAccount{in, i, response.Charges[0].Quota.Namespace}, key, entry)
	}
}

// add keeps, of two objects with one key, the one that is applied last.
func (q *quotas) add(account quotaAccount, key object.Key, entry admission.QuotaUsage) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.accounts == nil {
		q.accounts = map[quotaAccount]map[object.Key]admission.QuotaUsage{}
	}
	if q.accounts[account] == nil {
		q.accounts[account] = map[object.Key]admission.QuotaUsage{}
	}
	if other, isRepeat := q.accounts[account][key]; !isRepeat || other.Position.Compare(entry.Position) < 0 {
		q.accounts[account][key] = entry
	}
}

func (r *run) asStored(ctx context.Context, in *groupScope, obj *object.Object) []validator.Response {
	request := validator.Request{Object: obj, Options: structure.Options{FromServer: true}, Stored: true}
	return r.validator.Validate(ctx, &in.Scope, request)
}

func (r *run) checkQuotas(ctx context.Context) {
	for account, byKey := range r.quotas.accounts {
		ledger := admission.Ledger{Entries: slices.Collect(maps.Values(byKey))}
		if account.in.Current != nil {
			r.addLiveCharges(ctx, account, &ledger)
		}
		ledger.Check()
	}
}

// lastingKinds are those whose live objects add up with the input's.
var lastingKinds = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "ReplicaSet"},
	{Kind: "ReplicationController"}, {Kind: "Pod"}, {Kind: "PersistentVolumeClaim"},
}

// addLiveCharges adds the live objects that the input does not replace. Those that cannot be read are left out,
// since the quota's own figure has them too.
func (r *run) addLiveCharges(ctx context.Context, account quotaAccount, ledger *admission.Ledger) {
	in := account.in
	for _, kind := range lastingKinds {
		objects, _ := in.Current.List(ctx, kind, account.namespace)
		for _, obj := range objects {
			_, isReplaced := r.quotas.accounts[account][obj.Ref.Key()]
			if isReplaced || controller.IsOwned(obj.Content, "Deployment", "Pod") ||
				kind.Kind == "Pod" &&
					controller.IsOwned(obj.Content, "ReplicaSet", "StatefulSet", "ReplicationController", "Job") {
				continue
			}
			charges := r.asStored(ctx, in, obj)[account.target].Charges
			written, _ := in.Desired.Get(ctx, obj.Ref)
			if written != nil || in.Rollout.Removal(ctx, obj.Ref) != scope.NotRemoved {
				ledger.Entries = append(ledger.Entries, admission.QuotaUsage{Before: charges, IsLive: true})
			} else {
				ledger.Others = append(ledger.Others, charges...)
			}
		}
	}
}
