package finding

// The rules about applying an object, and applying it over an older self.
var (
	ImmutableField = register(Rule{
		ID: "immutable-field", Severity: Error,
		Summary: "an update changes what the server does not let change",
		Explanation: "The object is valid by itself, but not as an update of the one in `--base` or in the cluster. " +
			"It is not reported for an object that is marked to be replaced, and is a warning for a Job that " +
			"deletes itself within an hour.",
		Example: `apiVersion: v1
kind: Secret
metadata: {name: token}
type: example.com/token
`,
		ExampleBase: `apiVersion: v1
kind: Secret
metadata: {name: token}
`,
	})
	ApplyRefused = register(Rule{
		ID: "apply-refused", Severity: Error,
		Summary: "a way of applying refuses an object that is valid by itself",
		Explanation: "Each way has limits of its own, and its own merge with the old object. This is a warning if " +
			"nothing says which way is used and another would succeed, and for a conflict that force overcomes.",
		Example: `apiVersion: v1
kind: ConfigMap
metadata: {generateName: settings-}
`,
		ExampleFlags: []string{"--apply", "server-side"},
	})
	LostInMerge = register(Rule{
		ID: "lost-in-merge", Severity: Warning,
		Summary: "an update succeeds, but leaves out something that is written",
		Explanation: "The patch of kubectl and Helm 3 knows a list's items by one field, such as a port's number. " +
			"Where two items share it, one of them may be lost without a word.",
		Example: `apiVersion: v1
kind: Service
metadata: {name: dns}
spec:
  ports:
    - {name: tcp, port: 53}
    - {name: udp, port: 53, protocol: UDP}
`,
		ExampleBase: `apiVersion: v1
kind: Service
metadata: {name: dns}
spec:
  ports:
    - {name: tcp, port: 53}
`,
	})
	RatchetedValue = register(Rule{
		ID: "ratcheted-value", Severity: Warning,
		Summary: "an update is let through with a fault that a create refuses",
		Explanation: "When a rule becomes stricter, the server goes on accepting the objects that broke it before. " +
			"The manifest fails in a new cluster, or once the object has been deleted.",
		Example:     scheduleWithZone,
		ExampleBase: scheduleWithZone,
	})
)

const scheduleWithZone = `apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: TZ=UTC 0 6 * * *
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: report, image: report}]}
`
