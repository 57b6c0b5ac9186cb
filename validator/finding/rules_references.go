package finding

// The rules for what goes wrong between objects.
var (
	AlreadyAllocated = register(Rule{
		ID:       "already-allocated",
		Severity: Error,
		Summary:  "two Services have the same node port or cluster IP",
		Explanation: "The server gives each node port and cluster IP to one Service, whatever the namespaces and " +
			"protocols, and refuses the second. It is a warning if the change makes the first give it up, since " +
			"then the order of applying decides.",
		Example: `apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: NodePort
  ports: [{port: 80, nodePort: 30080}]
---
apiVersion: v1
kind: Service
metadata: {name: admin}
spec:
  type: NodePort
  ports: [{port: 80, nodePort: 30080}]
`,
	})
	MissingObject = register(Rule{
		ID:       "missing-object",
		Severity: Warning,
		Summary:  "a reference names an object that will not be there",
		Explanation: "A pod then does not start, a route has no backend, or an autoscaler does nothing. That the input " +
			"lacks the object is not enough: the change removes it, the live cluster lacks it too, or an object that " +
			"nothing uses has a near name, or the same name and another kind.",
		Example: `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web:1.0
      envFrom:
        - configMapRef: {name: setings}
`,
	})
	MissingKey = register(Rule{
		ID:       "missing-key",
		Severity: Warning,
		Summary:  "a pod asks a ConfigMap or Secret for a key that it lacks",
		Explanation: "The pod is created, but its containers do not start. Nothing is reported for a key that is " +
			"optional, or for an object that is empty or that a controller adds to.",
		Example: `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {log-level: info}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web:1.0
      env:
        - name: LEVEL
          valueFrom:
            configMapKeyRef: {name: settings, key: loglevel}
`,
	})
	MissingPort = register(Rule{
		ID:       "missing-port",
		Severity: Warning,
		Summary:  "a backend names a port that its Service lacks, or a Service one that its pods lack",
		Explanation: "No traffic arrives there. An Ingress or a route names the Service's own port, not that of its " +
			"pods. A targetPort that is a name must be that of a container's port with the same protocol.",
		Example: `apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  defaultBackend:
    service: {name: web, port: {number: 8080}}
`,
	})
	NoPodsSelected = register(Rule{
		ID:       "no-pods-selected",
		Severity: Warning,
		Summary:  "a Service selects no pods",
		Explanation: "The Service has no endpoints. It is reported if a workload of the Service's name is selected " +
			"by none, if the change removes the workload that it selected, or if the live cluster has no such pods either.",
		Example: `apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {app.kubernetes.io/name: web}
spec:
  containers: [{name: web, image: web:1.0}]
`,
	})
	UnmatchedPatch = register(Rule{
		ID:       "unmatched-patch",
		Severity: Warning,
		Summary:  "the target of a Kustomize patch matches no object",
		Explanation: "Kustomize drops such a patch without a word. A target is matched before the kustomization's own " +
			"namespace, prefix, suffix and labels are added. A Component's patch is reported only if it matches " +
			"nothing in any overlay of the input, and not if its target is just a built-in kind.",
		ExampleFile: "kustomization.yaml",
		Example: `configMapGenerator:
  - name: settings
patches:
  - target: {kind: ConfigMap, name: setings}
    patch: '- {op: add, path: /immutable, value: true}'
`,
	})
	MissedGeneratedName = register(Rule{
		ID:       "missed-generated-name",
		Severity: Warning,
		Summary:  "Kustomize renames a generated ConfigMap or Secret, but not a reference to it",
		Explanation: "Kustomize renames a reference only in the generated object's namespace, and only in fields that " +
			"it knows: those of built-in kinds, and those that a nameReference configuration lists.",
		ExampleKustomization: `resources: [example.yaml]
configMapGenerator:
  - name: settings
`,
		Example: `apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
    - name: web
      image: web:1.0
      envFrom:
        - configMapRef: {name: settings}
`,
	})
	UnlistedManifest = register(Rule{
		ID:       "unlisted-manifest",
		Severity: Warning,
		Summary:  "a manifest lies beside a kustomization that does not list it",
		Explanation: "It is not applied with the rest. Nothing is reported if any kustomization uses it, if this one " +
			"names it in a comment, if a script or a document names it, if its name says that it is an example or a " +
			"template, or if it is an unencrypted Secret that nothing there refers to.",
		ExampleKustomization: "resources: []\n",
		ExampleFile:          "settings.yaml",
		Example: `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
`,
	})
)
