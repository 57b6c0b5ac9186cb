package finding

import "strings"

// exampleWorkload is the template that the examples of Karmada's rules select.
const exampleWorkload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {disk: ssd}
      containers: [{name: web, image: "nginx:1.27"}]
---
`

const exampleMember = `apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: edge}
spec: {syncMode: Push}
status: {kubernetesVersion: v1.21.2}
---
`

const examplePlacement = `apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: web}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: web}]
  placement:
`

const exampleOverride = `apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: web}
spec:
`

const exampleOverriders = exampleWorkload + exampleOverride + `  overrideRules:
    - overriders:
`

// The rules about Karmada's policies and what they do to templates.
var (
	PolicyRefused = register(Rule{
		ID: "policy-refused", Severity: Error,
		Summary: "Karmada's admission refuses the policy",
		Explanation: "Karmada checks some things that a policy's schema cannot, such as label values and fields that " +
			"exclude each other, and that the scripts of a ResourceInterpreterCustomization compile. " +
			"A refused policy is never stored, so the templates are checked as if it were not there.",
		Example: exampleOverriders + `        labelsOverrider: [{operator: add, value: {tier: "front end"}}]
`,
	})
	PolicyBlank = register(Rule{
		ID: "policy-blank", Severity: Warning,
		Summary: "a policy leaves out what its schema requires, and Karmada fills in a blank",
		Explanation: "Karmada rewrites every policy but a ClusterOverridePolicy before its schema is applied, which turns " +
			"a missing string or map into an empty one. " +
			"The policy is stored, and that part of it selects or does nothing.",
		Example: exampleOverride + `  resourceSelectors: [{kind: Deployment}]
`,
	})
	OverrideFailed = register(Rule{
		ID: "override-failed", Severity: Error,
		Summary: "an override cannot be applied",
		Explanation: "Karmada accepts the policy and then fails on each member that the rule targets. " +
			"Such a member gets nothing, or keeps the object that it had and misses every later change to the template.",
		Example: exampleOverriders +
			`        plaintext: [{path: /spec/template/spec/containers/1/image, operator: replace, value: nginx}]
`,
	})
	MissingParent = register(Rule{
		ID: "missing-parent", Severity: Error,
		Summary: "an override adds to a map or list that does not exist",
		Explanation: "A plaintext add never creates the maps on its way, and the API server does not store an empty one, " +
			"so the template needs at least one entry there. Adding {} first works only where the map is missing: elsewhere " +
			"it wipes the map. It is a warning if the map is there under some ways of applying only.",
		Example: exampleOverriders +
			`        plaintext: [{path: /spec/template/metadata/annotations/team, operator: add, value: shop}]
`,
	})
	OverrideWipes = register(Rule{
		ID: "override-wipes", Severity: Warning,
		Summary: "an add replaces a whole map or list",
		Explanation: "A plaintext add on a field that exists overwrites it and merges nothing. The finding names what is " +
			"lost. " +
			"Add each entry by its own path, or write replace to show that the loss is meant.",
		Example: exampleOverriders +
			`        plaintext: [{path: /spec/template/spec/nodeSelector, operator: add, value: {zone: a}}]
`,
	})
	MetadataWiped = register(Rule{
		ID: "metadata-wiped", Severity: Error,
		Summary: "an override puts something other than a string among the labels or annotations",
		Explanation: "Karmada reads such a map as empty when it adds its own entries. " +
			"The member accepts the object, which has then lost all its labels or all its annotations.",
		Example: exampleOverriders + `        plaintext: [{path: /metadata/labels/shard, operator: add, value: 3}]
`,
	})
	OverrideLoses = register(Rule{
		ID: "override-loses", Severity: Warning,
		Summary: "an override loses something besides what it changes",
		Explanation: "An image overrider drops the digest of an image that also has a tag, and can leave a name that is " +
			"no image. " +
			"A YAML field overrider drops comments and all documents after the first. A plaintext overrider with no value " +
			"writes null. " +
			"An object whose name, namespace, kind or apiVersion is overridden is delivered, but Karmada cannot collect its " +
			"status.",
		Example: exampleOverriders + `        plaintext: [{path: /spec/template/spec/nodeSelector, operator: replace}]
`,
	})
	IdleOverride = register(Rule{
		ID: "idle-override", Severity: Warning,
		Summary: "an override changes nothing",
		Explanation: "Karmada reports success for an overrider that finds no such container, key or kind, is given an " +
			"illegal tag, " +
			"sets a field that Karmada then removes, or targets only members that the object does not go to. " +
			"An overrider that changes some of the objects it selects is not reported for the others, unless they " +
			"have containers that it passes over, as a CronJob or a Rollout does. " +
			"It is info when the field has the wanted value already.",
		Example: exampleOverriders + `        argsOverrider: [{containerName: wbe, operator: add, value: [--verbose]}]
`,
	})
	UnmatchedSelector = register(Rule{
		ID: "unmatched-selector", Severity: Warning,
		Summary: "a policy's resource selector matches nothing",
		Explanation: "Karmada compares apiVersion and kind as text, and sees each object only in the control plane's " +
			"preferred version. " +
			"When the input holds no templates, only a selector that could never match is reported. " +
			"It is info for a whole kind in a policy that does select something.",
		Example: exampleWorkload + exampleOverride +
			`  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: wbe}]
`,
	})
	UnmatchedMember = register(Rule{
		ID: "unmatched-member", Severity: Warning,
		Summary: "a policy names or selects a member that does not exist",
		Explanation: "Karmada takes an unknown name, or a selector that is malformed or matches no Cluster, without a " +
			"word. An empty clusterNames matches every member.",
		Example: exampleMember + examplePlacement + `    clusterAffinity: {clusterNames: [edge, egde]}
`,
	})
	MemberLacksAPI = register(Rule{
		ID: "member-lacks-api", Severity: Warning,
		Summary: "a member is passed over because it does not serve the object's API",
		Explanation: "Karmada sends the control plane's preferred version and converts nothing. " +
			"Its scheduler leaves out a member without that version and kind, and reports success if any other member " +
			"remains. " +
			"It is an error for a member that a live binding already names, since Karmada goes on sending to it.",
		Example: exampleMember + `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
`,
	})
	NotPlaced = register(Rule{
		ID: "not-placed", Severity: Warning,
		Summary: "a template that a policy selects reaches no member",
		Explanation: "No member passes the policy's affinity, tolerations and spread constraints, the policy waits for an " +
			"override that is missing, " +
			"the workload has no replicas, or Karmada never propagates that kind or namespace. " +
			"In a scan, a binding that is not scheduled is an error.",
		Example: exampleMember + exampleWorkload + examplePlacement +
			`    spreadConstraints: [{spreadByField: cluster, minGroups: 2, maxGroups: 3}]
`,
	})
	UndividedReplicas = register(Rule{
		ID: "undivided-replicas", Severity: Warning,
		Summary: "replicas are to be divided, but each member gets them all",
		Explanation: "Karmada divides only what a resource interpreter can read and set. For any other kind it ignores " +
			"replicaScheduling, and the fleet runs the template's replicas once for each member.",
		Example: `apiVersion: v1
kind: ReplicationController
metadata: {name: web}
spec:
  replicas: 6
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "nginx:1.27"}]}
---
` + strings.Replace(examplePlacement, "apps/v1, kind: Deployment", "v1, kind: ReplicationController", 1) +
			`    clusterAffinity: {clusterNames: [eu, us]}
    replicaScheduling: {replicaSchedulingType: Divided}
`,
	})
	IgnoredSpread = register(Rule{
		ID: "ignored-spread", Severity: Warning,
		Summary: "static weights make a spread constraint void",
		Explanation: "Where replicas are divided by a staticWeightList, or by weight with no weightPreference, the " +
			"scheduler takes every candidate, whatever minGroups and maxGroups say. It only leaves out the members that " +
			"lack the field to spread by.",
		Example: examplePlacement + `    spreadConstraints: [{spreadByField: cluster, minGroups: 1, maxGroups: 1}]
    replicaScheduling: {replicaSchedulingType: Divided}
`,
	})
	InitImageKept = register(Rule{
		ID: "init-image-kept", Severity: Warning,
		Summary: "an image override leaves an init container on the old registry",
		Explanation: "Without a predicate, an imageOverrider changes only containers. On a member that can reach only the " +
			"new registry, the pod then never starts. It is told once for each rule, with a count of the templates.",
		Example: strings.Replace(exampleOverriders, "nodeSelector: {disk: ssd}",
			`initContainers: [{name: wait, image: "busybox:1.37"}]`, 1) +
			`        imageOverrider: [{component: Registry, operator: replace, value: mirror.example.com}]
`,
	})
	InterpreterFailed = register(Rule{
		ID: "interpreter-failed", Severity: Error,
		Summary: "a resource interpreter fails on the object",
		Explanation: "Karmada cannot read or set the object's replicas, and so does not send it. It is a warning if only " +
			"the dependencies cannot be listed: the object is then sent without them.",
		Example: exampleMember + exampleWorkload + examplePlacement + `    clusterAffinity: {clusterNames: [edge]}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: shards}
spec:
  target: {apiVersion: apps/v1, kind: Deployment}
  customizations:
    replicaResource:
      luaScript: function GetReplicas(obj) return obj.spec.shards.count end
`,
	})
	Unpredictable = register(Rule{
		ID: "unpredictable", Severity: Info,
		Summary: "files cannot tell exactly what Karmada will deliver",
		Explanation: "The scheduler's choice can depend on free capacity or on the template's UID: every candidate is " +
			"then checked, with the template's total of replicas. " +
			"A resource interpreter webhook can change replicas and dependencies: it is not called.",
		Example: exampleMember + exampleWorkload + examplePlacement +
			`    replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Aggregated}
`,
	})
	TopLevelOverriders = register(Rule{
		ID: "top-level-overriders", Severity: Info,
		Summary: "a policy uses the deprecated spec.overriders",
		Explanation: "It still works, as one rule. Karmada's admission checks label values and paths only inside " +
			"overrideRules, so a mistake here fails later, on the members.",
		Example: exampleWorkload + exampleOverride + `  overriders:
    labelsOverrider: [{operator: add, value: {tier: web}}]
`,
	})
)
