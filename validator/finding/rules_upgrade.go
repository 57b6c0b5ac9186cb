package finding

// The rules about APIs and fields that come and go with releases.
var (
	RemovedAPI = register(Rule{
		ID: "removed-api", Severity: Error,
		Summary: "the target no longer serves this apiVersion",
		Explanation: "The finding names the release that removed it, its successor, and the fields that must change. It " +
			"also covers a version that its CRD no longer serves.",
		Example: "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec:\n" +
			"  minAvailable: 1\n  selector: {matchLabels: {app: web}}\n",
	})
	DeprecatedAPI = register(Rule{
		ID: "deprecated-api", Severity: Warning,
		Summary: "the target serves this apiVersion, but it is deprecated",
		Explanation: "It works today. The finding names the release that removes it, and its successor. It also covers a " +
			"version that its CRD marks as deprecated.",
		Example: "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec:\n" +
			"  minAvailable: 1\n  selector: {matchLabels: {app: web}}\n",
		ExampleFlags: []string{"-t", "1.21"},
	})
	DisabledAPI = register(Rule{
		ID: "disabled-api", Severity: Error,
		Summary: "the target has this API, but it is off by default",
		Explanation: "A server with default flags refuses the object. If your clusters turn the API on, check against " +
			"their own schemas with --context or a pulled snapshot. It is a warning if a file in the repository turns " +
			"the API on with --runtime-config.",
		Example: "apiVersion: storage.k8s.io/v1alpha1\nkind: CSIStorageCapacity\nmetadata: {name: fast}\n" +
			"storageClassName: fast\n",
		ExampleFlags: []string{"-t", "1.21"},
	})
	DeprecatedField = register(Rule{
		ID: "deprecated-field", Severity: Warning,
		Summary: "the target's schema marks a field as deprecated",
		Explanation: "The message quotes the schema's own note, which usually names what to use instead. It is an info " +
			"where a remote chart prints the field by itself.",
		Example: "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  type: LoadBalancer\n" +
			"  loadBalancerIP: 192.0.2.10\n  ports: [{port: 80}]\n",
	})
	RemovedField = register(Rule{
		ID: "removed-field", Severity: Error,
		Summary:     "an earlier release had this field, and the target does not",
		Explanation: "The server refuses it as it does any unknown field.",
		Example: "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  topologyKeys: [\"*\"]\n" +
			"  ports: [{port: 80}]\n",
	})
)

// The rules about what else an upgrade takes away. The server refuses none of it, so none is an error.
var (
	RemovedVolumePlugin = register(Rule{
		ID: "removed-volume-plugin", Severity: Warning,
		Summary: "the target has no code left for this type of volume",
		Explanation: "The server still stores the object, but no kubelet mounts the volume, so its pods never start. " +
			"`scan` also reports a StorageClass whose provisioner is gone.",
		Example: "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: media}\nspec:\n  capacity: {storage: 1Gi}\n" +
			"  accessModes: [ReadWriteMany]\n  glusterfs: {endpoints: gluster, path: media}\n",
	})
	MissingCSIDriver = register(Rule{
		ID: "missing-csi-driver", Severity: Warning,
		Summary: "the target hands an in-tree volume to a CSI driver that is not installed",
		Explanation: "It holds from the release that turns CSI migration on by default. A driver counts as installed if " +
			"a CSIDriver or a CSINode names it.",
		Example: "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: gp2}\n" +
			"provisioner: kubernetes.io/aws-ebs\n",
		IsScanOnly: true,
	})
	RemovedAPIRequested = register(Rule{
		ID: "removed-api-requested", Severity: Warning,
		Summary: "a client has called an API that the target removes",
		Explanation: "It comes from the metric of the one API server that answered, covers the time since that server " +
			"started, and names no client. A resource's preferred version is left out, since controllers and the scan " +
			"itself ask for it.",
		Example: `apiserver_requested_deprecated_apis{group="batch",removed_release="1.25",resource="cronjobs",` +
			`subresource="",version="v1beta1"} 1` + "\n",
		IsScanOnly: true,
	})
	RemovedAPIReference = register(Rule{
		ID: "removed-api-reference", Severity: Warning,
		Summary: "a webhook, policy, role, autoscaler or owner reference names only a removed API",
		Explanation: "A webhook or policy no longer sees the requests, whatever its `matchPolicy`, and the garbage " +
			"collector cannot find the owner. Roles and autoscalers go by the group alone, so an old version does them " +
			"no harm.",
		Example: "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: nightly-1\n  ownerReferences:\n" +
			"    - {apiVersion: batch/v1beta1, kind: CronJob, name: nightly, uid: 6f1d}\n",
		IsScanOnly: true,
	})
	UnservedStoredVersion = register(Rule{
		ID: "unserved-stored-version", Severity: Warning,
		Summary: "a CRD may still have objects stored in a version that it no longer serves",
		Explanation: "The server refuses an update of the CRD that drops a version in `status.storedVersions`, which " +
			"is what the operator's next release is likely to do.",
		Example: "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
			"metadata: {name: widgets.example.com}\nspec:\n  versions:\n    - {name: v1alpha1, served: false}\n" +
			"    - {name: v1, served: true, storage: true}\nstatus: {storedVersions: [v1alpha1, v1]}\n",
		IsScanOnly: true,
	})
	KubeletSkew = register(Rule{
		ID: "kubelet-skew", Severity: Warning,
		Summary:     "a node's kubelet is too old for the target",
		Explanation: "The version skew policy lets a kubelet be three releases behind the API server, or two before 1.25.",
		Example: "apiVersion: v1\nkind: Node\nmetadata: {name: worker}\nstatus:\n" +
			"  nodeInfo: {kubeletVersion: v1.19.16}\n",
		IsScanOnly: true,
	})
	Dockershim = register(Rule{
		ID: "dockershim", Severity: Warning,
		Summary:     "a node or a pod relies on dockershim, which Kubernetes 1.24 removed",
		Explanation: "A node that reaches Docker Engine through cri-dockerd is not reported, if that can be told.",
		Example: "apiVersion: v1\nkind: Node\nmetadata: {name: worker}\nstatus:\n" +
			"  nodeInfo: {kubeletVersion: v1.21.2, containerRuntimeVersion: \"docker://20.10.7\"}\n",
		IsScanOnly: true,
	})
	RemovedNodeLabel = register(Rule{
		ID: "removed-node-label", Severity: Warning,
		Summary: "a selector or toleration rests on a label or taint that the target's nodes no longer get",
		Explanation: "In 1.24, kubeadm replaces the label `node-role.kubernetes.io/master` with `control-plane`, and " +
			"adds a taint of that name. It is not reported where the nodes show another distribution.",
		Example: "apiVersion: v1\nkind: Pod\nmetadata: {name: backup}\nspec:\n" +
			"  nodeSelector: {node-role.kubernetes.io/master: \"\"}\n  containers: [{name: backup, image: backup}]\n",
		IsScanOnly: true,
	})
	RemovedAnnotation = register(Rule{
		ID: "removed-annotation", Severity: Warning,
		Summary:     "the target's controllers no longer read an annotation",
		Explanation: "The server gives no warning of it. Those that it does warn of are `server-warning`.",
		Example: "apiVersion: v1\nkind: Service\nmetadata:\n  name: db\n" +
			"  annotations: {service.alpha.kubernetes.io/tolerate-unready-endpoints: \"true\"}\n",
		IsScanOnly: true,
	})
	PodSecurityLevel = register(Rule{
		ID: "pod-security-level", Severity: Info,
		Summary: "the strictest Pod Security level that a namespace's workloads pass",
		Explanation: "It is given for the move from PodSecurityPolicy, with what stands in the way of the next level. " +
			"Running pods count too, so injected sidecars do.",
		Example: "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\nspec:\n" +
			"  containers: [{name: web, image: web}]\n",
		IsScanOnly: true,
	})
)
