package admission

import (
	"errors"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/nodetaint"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

var signingRequestKind = schema.GroupKind{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"}

// hasPlugins holds the kinds that a plugin may refuse with no policy or quota in view.
var hasPlugins = map[schema.GroupKind]bool{podKind: true, claimKind: true, priorityKind: true, signingRequestKind: true}

// defaulters are the plugins that only add to an object, in the server's order.
var defaulters = map[schema.GroupKind][]string{
	podKind:                    {defaulttolerationseconds.PluginName},
	claimKind:                  {setdefault.PluginName, storageobjectinuseprotection.PluginName},
	{Kind: "PersistentVolume"}: {storageobjectinuseprotection.PluginName},
	{Kind: "Node"}:             {nodetaint.PluginName},

	{Group: "networking.k8s.io", Kind: "Ingress"}: {defaultingressclass.PluginName},
}

var registry = sync.OnceValue(func() *admission.Plugins {
	plugins := admission.NewPlugins()
	for _, register := range []func(*admission.Plugins){
		serviceaccount.Register, nodetaint.Register, priority.Register, defaulttolerationseconds.Register,
		setdefault.Register, storageobjectinuseprotection.Register, runtimeclass.Register, subjectrestriction.Register,
		defaultingressclass.Register,
	} {
		register(plugins)
	}
	return plugins
})

// A plugin is one of the server's. Its informer never runs: what is in view is put right into its store.
type plugin struct {
	admission.Interface
	store cache.Store
	gaps  finding.Gaps
}

func (c *check) plugin(name string) *plugin {
	return c.plugins.Get(name, func() *plugin {
		client, p := &kubernetes.Clientset{}, &plugin{}
		factory := informers.NewSharedInformerFactory(client, 0)
		var err error
		p.Interface, err = registry().InitPlugin(name, nil,
			initializer.New(client, nil, factory, nil, utilfeature.DefaultFeatureGate, nil, nil, nil))
		utilruntime.Must(err)
		switch name {
		case serviceaccount.PluginName:
			p.store = factory.Core().V1().ServiceAccounts().Informer().GetStore()
		case priority.PluginName:
			fill[schedulingv1.PriorityClass](c, p, factory.Scheduling().V1().PriorityClasses().Informer(), priorityKind)
			for _, class := range schedulingdefaults.SystemPriorityClasses() {
				class.PreemptionPolicy = new(corev1.PreemptLowerPriority)
				utilruntime.Must(p.store.Add(class))
			}
		case runtimeclass.PluginName:
			fill[nodev1.RuntimeClass](c, p, factory.Node().V1().RuntimeClasses().Informer(), runtimeKind)
		case setdefault.PluginName:
			fill[storagev1.StorageClass](c, p, factory.Storage().V1().StorageClasses().Informer(), storageClassKind)
		case defaultingressclass.PluginName:
			fill[networkingv1.IngressClass](c, p, factory.Networking().V1().IngressClasses().Informer(), ingressClassKind)
		}
		return p
	})
}

func fill[T any, P interface {
	*T
	runtime.Object
	SetNamespace(string)
}](c *check, p *plugin, informer cache.SharedIndexInformer, kind schema.GroupKind) {
	var objects []*object.Object
	objects, p.gaps = c.list(c.ctx, kind, "")
	p.store = informer.GetStore()
	for _, obj := range objects {
		if class, isAccepted := accepted[T, P](c.view, obj); isAccepted {
			class.SetNamespace("")
			utilruntime.Must(p.store.Add(class))
		}
	}
}

func (p *plugin) has(key string) bool {
	_, has, _ := p.store.GetByKey(key)
	return has
}

// isComplete reports whether a plugin has all the classes that the cluster has.
func (c *check) isComplete(p *plugin) bool {
	return c.held != nil && !hasGaps(p.gaps)
}

// admitBy returns a mutating plugin's objection, or "".
func (s *subject) admitBy(p *plugin) string {
	s.encoded = nil
	return objection(p.Interface.(admission.MutationInterface).Admit(s.ctx, s.attributes(), nil))
}

func (s *subject) validateBy(p *plugin) string {
	return objection(p.Interface.(admission.ValidationInterface).Validate(s.ctx, s.attributes(), nil))
}

// objection leaves out the name that the server puts first, which may be a stand-in.
func objection(err error) string {
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		_, text, _ := strings.Cut(status.Error(), " is forbidden: ")
		return strings.TrimPrefix(text, "pod rejected: ")
	} else if err != nil {
		return err.Error()
	}
	return ""
}

// isMutable reports whether a plugin may change the subject, which then needs a copy of its own.
func (s *subject) isMutable() bool {
	return defaulters[s.groupKind()] != nil || len(s.policiesInView().mutating) > 0
}

// mutate runs the mutating plugins, and runs them once more if a policy has changed the object.
func (s *subject) mutate() error {
	s.mutateByPlugins()
	again, isChanged, err := s.mutateByPolicies(nil)
	if err != nil || !isChanged {
		return err
	}
	before, _ := s.current()
	s.mutateByPlugins()
	if again = again.after(s, before); len(again.due) > 0 {
		_, _, err = s.mutateByPolicies(again.due)
	}
	return err
}

func (s *subject) mutateByPlugins() {
	if s.old != nil {
		return
	}
	pod, isPod := s.obj.(*core.Pod)
	if isPod {
		s.addLimits(pod)
		s.addAccount(pod)
		s.addPriority(pod)
	}
	for _, name := range defaulters[s.groupKind()] {
		s.addDefaults(name)
	}
	if isPod {
		s.addRuntimeClass(pod)
	}
}

var classFields = map[string]string{
	setdefault.PluginName: "storageClassName", defaultingressclass.PluginName: "ingressClassName",
}

func (s *subject) addDefaults(name string) {
	if !s.policiesInView().any() && (name != setdefault.PluginName || len(s.namespace.quotas) == 0) {
		return // nothing would look at them
	}
	p := s.plugin(name)
	s.note(p.gaps)
	s.admitBy(p)
	if field := classFields[name]; field != "" && !s.isComplete(p) && object.Field[any](s.doc, "spec", field) == nil {
		if doc, _ := s.current(); object.Field[any](doc, "spec", field) == nil {
			s.unknown = append(s.unknown, unknownField{object.NewPath("spec", field), "the cluster's default class"})
		}
	}
}

// validateByPlugins leaves out what the mutating half of each has checked.
func (s *subject) validateByPlugins() error {
	switch obj := s.obj.(type) {
	case *core.Pod:
		if s.old == nil {
			s.checkLimits(obj)
		}
		return s.checkSecurity(obj)
	case *core.PersistentVolumeClaim:
		s.checkClaimLimits(obj)
	case *scheduling.PriorityClass:
		s.checkOnlyDefault(obj)
	}
	if s.groupKind() == signingRequestKind && s.old == nil {
		if text := s.validateBy(s.plugin(subjectrestriction.PluginName)); text != "" {
			s.refuse(denial{path: object.NewPath("spec", "request"), message: text})
		}
	}
	return nil
}

// named returns the object that a field of a pod's spec names, and refuses the pod if that will not be there.
func (s *subject) named(ref object.Ref, field string) lookup {
	path := object.NewPath("spec", field)
	found := s.get(s.ctx, ref)
	if s.note(found.gaps); found.absence != "" && s.namespace.absence == "" {
		s.refuse(denial{
			path: path, message: "the " + ref.Kind + " " + finding.Quote(ref.Name) + " " + found.absence,
			hint: "add it to the input, or name another", doubt: found.doubt, isFinal: true,
		})
	}
	return found
}

// namesNothingAmiss reports whether the plugins for accounts and classes are sure to pass a pod's spec.
func (s *subject) namesNothingAmiss(spec object.Document) bool {
	class, handler := object.Field[string](spec, "priorityClassName"), object.Field[string](spec, "runtimeClassName")
	if handler != "" {
		found := s.get(s.ctx, classRef(runtimeKind, handler))
		if found.absence != "" || found.obj != nil && found.obj.Content["scheduling"] != nil && spec["nodeSelector"] != nil {
			return false
		}
	}
	return !slices.ContainsFunc([]string{"priority", "preemptionPolicy", "overhead"},
		func(key string) bool { return spec[key] != nil }) &&
		s.hasPlainAccount(spec) &&
		(class == "" || s.get(s.ctx, classRef(priorityKind, class)).absence == "")
}
