package object

// The annotations that make an object a hook. A renderer leaves them on it.
const (
	HelmHook = "helm.sh/hook"
	ArgoHook = "argocd.argoproj.io/hook"
)

// IsHook reports whether Helm or Argo CD creates the object anew for each rollout, apart from the others.
func IsHook(doc Document) bool {
	annotations := Field[Document](doc, "metadata", "annotations")
	return Field[string](annotations, HelmHook) != "" || Field[string](annotations, ArgoHook) != ""
}
