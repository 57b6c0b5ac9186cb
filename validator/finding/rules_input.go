package finding

// The rules for what goes wrong before a document is an object.
var (
	InvalidSyntax = register(Rule{
		ID:       "invalid-syntax",
		Severity: Error,
		Summary:  "a document is not YAML or JSON that kubectl can read",
		Explanation: "kubectl stops at such a document. Common causes are a tab used as indentation, a template " +
			"that was never rendered, and a quote or bracket left open. The file's other documents are still checked. " +
			"A template that is only found in a folder is incomplete instead.",
		Example: `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
`,
	})
	MissingKind = register(Rule{
		ID:       "missing-kind",
		Severity: Error,
		Summary:  "an object lacks or misspells apiVersion or kind",
		Explanation: "Without both, kubectl cannot tell where to send the object. A stray --- is a common cause. " +
			"A file with no Kubernetes object, such as a values file, is listed as skipped instead.",
		Example: `apiversion: v1
kind: ConfigMap
metadata:
  name: settings
`,
	})
	BuildFailed = register(Rule{
		ID:       "build-failed",
		Severity: Error,
		Summary:  "Kustomize cannot build an overlay",
		Explanation: "`kustomize build` fails too, so nothing of the overlay is applied, and none of its objects is " +
			"checked. What only fleetvet cannot build, such as a remote base or a plugin, is incomplete instead. " +
			"So is an overlay that lacks a file that git ignores, unless a controller applies it.",
		ExampleFile: "kustomization.yaml",
		Example: `resources:
  - gone.yaml
`,
	})
	FileOutsideKustomization = register(Rule{
		ID:       "file-outside-kustomization",
		Severity: Warning,
		Summary:  "a kustomization names a file that is not in or below its folder",
		Explanation: "kubectl and kustomize refuse such a file unless their load restrictor is turned off. Nothing is " +
			"reported if Flux builds the overlay, or if a script, a document or a setting of the repository says " +
			"LoadRestrictionsNone. For what Argo CD builds, only its buildOptions count.",
		ExampleFile: "kustomization.yaml",
		Example: `resources:
  - ../shared.yaml
`,
	})
	RepeatedKey = register(Rule{
		ID:       "repeated-key",
		Severity: Warning,
		Summary:  "a map has the same key twice",
		Explanation: "kubectl keeps the last value and drops the others without a word. " +
			"Overriding a key that a << merge brought in is not a repeat.",
		Example: `apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  level: debug
  level: info
`,
	})
	UnreadText = register(Rule{
		ID:       "unread-text",
		Severity: Warning,
		Summary:  "kubectl never reads the text after the end of a document",
		Explanation: "kubectl splits a file only at lines that start with ---. What stands between " +
			"a ... line and the next --- is dropped without a word, so it is neither applied nor checked.",
		Example: `apiVersion: v1
kind: Namespace
metadata:
  name: shop
...
apiVersion: v1
kind: Namespace
metadata:
  name: billing
`,
	})
)
