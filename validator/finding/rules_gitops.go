package finding

// The rules for what Flux and Argo CD do with a repository.
var (
	SyncFailed = register(Rule{
		ID:       "sync-failed",
		Severity: Error,
		Summary:  "Flux or Argo CD cannot make or apply what it is told to",
		Explanation: "A path or a values file does not exist, Kustomizations wait for each other, a substitution or an " +
			"ApplicationSet's template fails, or a namespaced object gets no namespace.",
		Example: `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
`,
	})
	UnsetVariable = register(Rule{
		ID:       "unset-variable",
		Severity: Warning,
		Summary:  "Flux substitutes a variable that nothing sets",
		Explanation: "Older Flux puts nothing in its place, and newer Flux refuses the whole Kustomization. That holds " +
			"for the variables of an embedded script too. Nothing is reported if some of the Kustomization's variables " +
			"come from a ConfigMap or Secret that is not in the input.",
		Example: `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute: {REGION: north}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data:
  region: eu-${REGOIN}
`,
	})
	ContestedObject = register(Rule{
		ID:       "contested-object",
		Severity: Warning,
		Summary:  "two Kustomizations, releases or Applications apply one object",
		Explanation: "Each marks it as its own at every sync, and whichever stops applying it may delete it. " +
			"It is not reported where one of them creates the object only if it is missing.",
		Example: `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: web, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: admin, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
`,
	})
	MissingDependency = register(Rule{
		ID:       "missing-dependency",
		Severity: Warning,
		Summary:  "a Flux object waits for one that its cluster does not get",
		Explanation: "It is reported for a source, a dependsOn, or a ConfigMap or Secret of variables or values, and only " +
			"if the cluster gets an object with a near name, or with that name in another namespace.",
		Example: `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {url: "https://charts.example"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart:
    spec:
      chart: web
      sourceRef: {kind: HelmRepository, name: chrats}
`,
	})
)
