package finding

// UnusedIgnore is about the settings file.
var UnusedIgnore = register(Rule{
	ID:       "unused-ignore",
	Severity: Info,
	Summary:  "an entry under ignore matches nothing",
	Explanation: "It is misspelt, or what it was for is gone, and it may hide a later mistake. It never fails a run. " +
		"It is not reported with --cluster, nor for an entry whose files are not all in the input.",
	ExampleFile: ".fleetvet.yaml",
	Example: `ignore:
  - rule: deprecated-api
    kind: CronJob
`,
})
