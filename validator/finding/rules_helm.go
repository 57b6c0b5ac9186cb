package finding

// The rules for charts.
var (
	ChartFailed = register(Rule{
		ID:       "chart-failed",
		Severity: Error,
		Summary:  "Helm cannot render a chart with these values, or for this cluster",
		Explanation: "A template fails, `values.schema.json` refuses a value, or `kubeVersion` rules out the target. " +
			"Nothing of the release is applied, and none of its objects is checked. A chart that was given no values, " +
			"and only asks for some, is incomplete instead.",
		ExampleFile:     "values.yaml",
		ExampleTemplate: exampleTemplate,
		Example:         "image: shop/web:1.4\n",
	})
	UnreadValue = register(Rule{
		ID:       "unread-value",
		Severity: Warning,
		Summary:  "a value is set that no template of the chart reads",
		Explanation: "Helm takes any key without a word, and the chart's default is deployed in its place. A value that " +
			"is read under some condition, or by a subchart that is turned off, is not reported. Of a chart's own " +
			"values.yaml, only typos and the values for its subcharts are.",
		ExampleFile:     "values.yaml",
		ExampleTemplate: exampleTemplate,
		Example:         "image:\n  tags: v1.4\n",
	})
	NumberAsFloat = register(Rule{
		ID:       "number-as-float",
		Severity: Warning,
		Summary:  "a template prints a number into a string in another form than it is written in",
		Explanation: "Helm reads each number in a values file as a float. A template prints 20250101 as 2.0250101e+07, " +
			"and a tag of 1.10 as 1.1.",
		ExampleFile:     "values.yaml",
		ExampleTemplate: exampleTemplate,
		Example:         "image:\n  tag: 20250101\n",
	})
	ReleaseTooLarge = register(Rule{
		ID:       "release-too-large",
		Severity: Error,
		Summary:  "a release does not fit in the Secret that Helm stores it in",
		Explanation: "Helm stores the chart's files, the values and all that is rendered, compressed, in one Secret " +
			"of at most 1 MiB. Nothing is reported where only `helm template` is run, as under Argo CD and Kustomize.",
		ExampleFile:     "values.yaml",
		ExampleTemplate: "{{ range until (int .Values.lines) }}# {{ toString . | sha256sum }}\n{{ end }}",
		Example:         "lines: 30000\n",
	})
)

const exampleTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  image: "shop/web:{{ .Values.image.tag }}"
`
