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
			"their own schemas with --context or a pulled snapshot.",
		Example: "apiVersion: storage.k8s.io/v1alpha1\nkind: CSIStorageCapacity\nmetadata: {name: fast}\n" +
			"storageClassName: fast\n",
		ExampleFlags: []string{"-t", "1.21"},
	})
	DeprecatedField = register(Rule{
		ID: "deprecated-field", Severity: Warning,
		Summary:     "the target's schema marks a field as deprecated",
		Explanation: "The message quotes the schema's own note, which usually names what to use instead.",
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
