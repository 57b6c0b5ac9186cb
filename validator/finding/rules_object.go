package finding

// The rules that an API server's schemas and validation give.
var (
	UnknownKind = register(Rule{
		ID: "unknown-kind", Severity: Error,
		Summary: "the target has no such apiVersion or kind",
		Explanation: "The group is Kubernetes' own, or the target is a live cluster, and it does not serve this kind in " +
			"this version. A kind of any other group may have a CRD that fleetvet was not given, so it is listed as " +
			"incomplete instead.",
		Example: "apiVersion: apps/v1\nkind: Deploymnet\nmetadata: {name: web}\n",
	})
	UnknownField = register(Rule{
		ID: "unknown-field", Severity: Error,
		Summary: "a field is misspelt, misplaced or not in this release",
		Explanation: "kubectl asks for strict validation, so the server refuses the object. A laxer client loses the " +
			"field without a word.",
		Example: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndate: {colour: blue}\n",
	})
	WrongType = register(Rule{
		ID: "wrong-type", Severity: Error,
		Summary: "a value has the wrong type",
		Explanation: "The server cannot decode the object. YAML often causes this: unquoted, `yes` is a boolean and " +
			"`1.10` is a number.",
		Example: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {debug: yes}\n",
	})
	MissingField = register(Rule{
		ID: "missing-field", Severity: Error,
		Summary:     "a required field is absent or empty",
		Explanation: "The server has no default for the field. The finding points at the nearest parent that exists.",
		Example:     "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n    - name: web\n",
	})
	InvalidValue = register(Rule{
		ID: "invalid-value", Severity: Error,
		Summary: "a value breaks one of the server's rules",
		Explanation: "The rule is the server's own: a name's form, a range, a relation between fields, or a constraint or " +
			"CEL rule of a CRD.",
		Example: "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n" +
			"    - {port: 80800, targetPort: 8080}\n",
	})
	UnsupportedValue = register(Rule{
		ID: "unsupported-value", Severity: Error,
		Summary:     "a value is not one of the field's choices",
		Explanation: "Choices are case-sensitive, and some exist only from a certain release on.",
		Example:     "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  type: Nodeport\n  ports: [{port: 80}]\n",
	})
	DuplicateValue = register(Rule{
		ID: "duplicate-value", Severity: Error,
		Summary: "two entries of a list share a name or key",
		Explanation: "The server needs the entries of some lists to differ, such as the names of containers or the keys " +
			"of a CRD's list-map.",
		Example: "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n" +
			"    - {name: web, image: nginx}\n    - {name: web, image: envoy}\n",
	})
	MissingReference = register(Rule{
		ID: "missing-reference", Severity: Error,
		Summary: "a field names something that the object does not define",
		Explanation: "This is about one object, such as a mount without its volume. A reference to another object is " +
			"missing-object's.",
		Example: "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n    - name: web\n" +
			"      image: nginx\n      volumeMounts: [{name: data, mountPath: /data}]\n",
	})
	ForbiddenField = register(Rule{
		ID: "forbidden-field", Severity: Error,
		Summary:     "a field may not be set together with the others",
		Explanation: "The field exists, but the server refuses it in this object.",
		Example:     "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports: [{port: 80, nodePort: 30080}]\n",
	})
	ServerWarning = register(Rule{
		ID: "server-warning", Severity: Warning,
		Summary: "the server accepts the object with a warning",
		Explanation: "These are the warnings that kubectl prints after an apply, such as for a variable that hides an " +
			"earlier one.",
		Example: "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n    - name: web\n" +
			"      image: nginx\n      resources: {limits: {memory: 512m}}\n",
	})
	DroppedField = register(Rule{
		ID: "dropped-field", Severity: Warning,
		Summary: "the server accepts the object and drops a field",
		Explanation: "The field's feature gate is off by default in that release, or Karmada delivers the object to a " +
			"member that is too old to have the field.",
		Example: "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n" +
			"  containers: [{name: web, image: nginx}]\n  affinity:\n    podAffinity:\n" +
			"      requiredDuringSchedulingIgnoredDuringExecution:\n" +
			"        - {topologyKey: zone, labelSelector: {}, matchLabelKeys: [app]}\n",
		ExampleFlags: []string{"-t", "1.29"},
	})
	ToleratedFault = register(Rule{
		ID: "tolerated-fault", Severity: Warning,
		Summary: "an older server stores what cannot work",
		Explanation: "Later releases refuse it. This one fails only when a controller acts on it, as with a selector " +
			"whose value no label can have.",
		Example: "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: db}\nspec:\n" +
			"  selector:\n    matchExpressions: [{key: app, operator: In, values: [my db]}]\n",
		ExampleFlags: []string{"-t", "1.25"},
	})
	NodePortRange = register(Rule{
		ID: "node-port-range", Severity: Warning,
		Summary: "a node port is outside the default range",
		Explanation: "A server with default flags refuses it. It is not an error because each cluster sets its own range, " +
			"and neither files nor the API show it.",
		Example: "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  type: NodePort\n" +
			"  ports: [{port: 80, nodePort: 8080}]\n",
	})
	DuplicateObject = register(Rule{
		ID: "duplicate-object", Severity: Warning,
		Summary: "the same object is in the input twice",
		Explanation: "Whichever is applied last replaces the other. Only objects that share a cluster are " +
			"compared. Plain files that repeat more than three of each other's objects get one finding together. Two " +
			"files of a folder are taken for alternatives if scripts or documents name both, or if they are below " +
			"examples, samples, demos, docs, e2e or templates, unless you name that folder or the files.",
		Example: "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n---\napiVersion: v1\nkind: Namespace\n" +
			"metadata: {name: shop}\n",
	})
)
