package apiserver

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kube-aggregator/pkg/registry/apiservice"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/resolver"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apiserverinternal/storageversion"
	"k8s.io/kubernetes/pkg/registry/apps/controllerrevision"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/certificates/certificates"
	"k8s.io/kubernetes/pkg/registry/certificates/clustertrustbundle"
	"k8s.io/kubernetes/pkg/registry/certificates/podcertificaterequest"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/coordination/leasecandidate"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/event"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/node"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/flowschema"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/prioritylevelconfiguration"
	"k8s.io/kubernetes/pkg/registry/lifecycle/eviction"
	"k8s.io/kubernetes/pkg/registry/lifecycle/evictionrequest"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/ipaddress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/networking/servicecidr"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/devicetaintrule"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaim"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaimtemplate"
	"k8s.io/kubernetes/pkg/registry/resource/resourcepoolstatusrequest"
	"k8s.io/kubernetes/pkg/registry/resource/resourceslice"
	"k8s.io/kubernetes/pkg/registry/scheduling/compositepodgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/podgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/scheduling/workload"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattributesclass"
	"k8s.io/kubernetes/pkg/registry/storagemigration/storagemigration"
	"k8s.io/utils/clock"
)

// strategies holds what the server does on create and update, by group and kind.
var strategies = sync.OnceValue(func() map[string]map[string]restStrategy {
	return map[string]map[string]restStrategy{
		"apiextensions.k8s.io":   {"CustomResourceDefinition": customresourcedefinition.NewStrategy(legacyscheme.Scheme)},
		"apiregistration.k8s.io": {"APIService": apiservice.NewStrategy(legacyscheme.Scheme)},
		"": {
			"ConfigMap":             configmap.Strategy,
			"Endpoints":             endpoint.Strategy,
			"Event":                 event.Strategy,
			"LimitRange":            limitrange.Strategy,
			"Namespace":             namespace.Strategy,
			"Node":                  node.Strategy,
			"PersistentVolume":      persistentvolume.Strategy,
			"PersistentVolumeClaim": persistentvolumeclaim.Strategy,
			"Pod":                   pod.Strategy,
			"PodTemplate":           podtemplate.Strategy,
			"ReplicationController": replicationcontroller.Strategy,
			"ResourceQuota":         resourcequota.Strategy,
			"Secret":                secret.Strategy,
			"Service":               service.Strategy,
			"ServiceAccount":        serviceaccount.Strategy,
		},
		"admissionregistration.k8s.io": {
			"MutatingAdmissionPolicy":          mutatingadmissionpolicy.NewStrategy(nil, nil),
			"MutatingAdmissionPolicyBinding":   mutatingadmissionpolicybinding.NewStrategy(nil, nil, noResources),
			"MutatingWebhookConfiguration":     mutatingwebhookconfiguration.Strategy,
			"ValidatingAdmissionPolicy":        validatingadmissionpolicy.NewStrategy(nil, nil),
			"ValidatingAdmissionPolicyBinding": validatingadmissionpolicybinding.NewStrategy(nil, nil, noResources),
			"ValidatingWebhookConfiguration":   validatingwebhookconfiguration.Strategy,
		},
		"apps": {
			"ControllerRevision": controllerrevision.Strategy,
			"DaemonSet":          daemonset.Strategy,
			"Deployment":         deployment.Strategy,
			"ReplicaSet":         replicaset.Strategy,
			"StatefulSet":        statefulset.Strategy,
		},
		"autoscaling": {
			"HorizontalPodAutoscaler": horizontalpodautoscaler.Strategy,
		},
		"batch": {
			"CronJob": cronjob.Strategy,
			"Job":     job.Strategy,
		},
		"certificates.k8s.io": {
			"CertificateSigningRequest": certificates.Strategy,
			"ClusterTrustBundle":        clustertrustbundle.Strategy,
			"PodCertificateRequest":     podcertificaterequest.NewStrategy(),
		},
		"coordination.k8s.io": {
			"Lease":          lease.Strategy,
			"LeaseCandidate": leasecandidate.Strategy,
		},
		"discovery.k8s.io": {
			"EndpointSlice": endpointslice.Strategy,
		},
		"events.k8s.io": {
			"Event": event.Strategy,
		},
		"extensions": {
			"Ingress": ingress.Strategy,
		},
		"flowcontrol.apiserver.k8s.io": {
			"FlowSchema":                 flowschema.Strategy,
			"PriorityLevelConfiguration": prioritylevelconfiguration.Strategy,
		},
		"internal.apiserver.k8s.io": {
			"StorageVersion": storageversion.Strategy,
		},
		"lifecycle.k8s.io": {
			"Eviction":        eviction.NewStrategy(clock.RealClock{}),
			"EvictionRequest": evictionrequest.NewStrategy(),
		},
		"networking.k8s.io": {
			"IPAddress":     ipaddress.Strategy,
			"Ingress":       ingress.Strategy,
			"IngressClass":  ingressclass.Strategy,
			"NetworkPolicy": networkpolicy.Strategy,
			"ServiceCIDR":   servicecidr.Strategy,
		},
		"node.k8s.io": {
			"RuntimeClass": runtimeclass.Strategy,
		},
		"policy": {
			"PodDisruptionBudget": poddisruptionbudget.Strategy,
		},
		"rbac.authorization.k8s.io": {
			"ClusterRole":        clusterrole.Strategy,
			"ClusterRoleBinding": clusterrolebinding.Strategy,
			"Role":               role.Strategy,
			"RoleBinding":        rolebinding.Strategy,
		},
		"resource.k8s.io": {
			"DeviceClass":               deviceclass.Strategy,
			"DeviceTaintRule":           devicetaintrule.Strategy,
			"ResourceClaim":             resourceclaim.NewStrategy(adminNamespaces{}, nil),
			"ResourceClaimTemplate":     resourceclaimtemplate.NewStrategy(adminNamespaces{}),
			"ResourcePoolStatusRequest": resourcepoolstatusrequest.Strategy,
			"ResourceSlice":             resourceslice.Strategy,
		},
		"scheduling.k8s.io": {
			"CompositePodGroup": compositepodgroup.NewStrategy(),
			"PodGroup":          podgroup.NewStrategy(),
			"PriorityClass":     priorityclass.Strategy,
			"Workload":          workload.Strategy,
		},
		"storage.k8s.io": {
			"CSIDriver":             csidriver.Strategy,
			"CSINode":               csinode.Strategy,
			"CSIStorageCapacity":    csistoragecapacity.Strategy,
			"StorageClass":          storageclass.Strategy,
			"VolumeAttachment":      volumeattachment.Strategy,
			"VolumeAttributesClass": volumeattributesclass.Strategy,
		},
		"storagemigration.k8s.io": {
			"StorageVersionMigration": storagemigration.Strategy,
		},
	}
})

// noResources serves the strategies that ask what a user may read, which depends on the cluster.
var noResources = resolver.ResourceResolverFunc(func(schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	return schema.GroupVersionResource{}, nil
})

// adminNamespaces answers that any namespace allows admin access to devices, since no file can tell.
type adminNamespaces struct {
	corev1client.NamespaceInterface
}

func (adminNamespaces) Get(context.Context, string, metav1.GetOptions) (*corev1.Namespace, error) {
	labels := map[string]string{resourcev1.DRAAdminNamespaceLabelKey: "true"}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: labels}}, nil
}
