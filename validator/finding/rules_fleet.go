package finding

import "strings"

const (
	examplePair    = "    clusterAffinity: {clusterNames: [eu, us]}\n"
	exampleIndexed = exampleOverriders +
		"        plaintext: [{path: /spec/template/spec/containers/0/args/0, operator: replace, value: --eu}]\n"
)

// The rules about what a change does to a running Karmada fleet.
var (
	DeletedFromMember = register(Rule{
		ID: "deleted-from-member", Severity: Warning,
		Summary: "the change deletes an object from a member",
		Explanation: "Karmada deletes an object from each member that it is no longer placed on: " +
			"after a narrower placement, " +
			"at zero replicas, when its template is deleted, or when nothing needs it any more. Deleting a propagation " +
			"policy deletes nothing, and neither does one with `preserveResourcesOnDeletion`.",
		Example:     exampleWorkload + examplePlacement + "    clusterAffinity: {clusterNames: [us]}\n",
		ExampleBase: exampleWorkload + examplePlacement + examplePair,
	})
	ShiftedIndex = register(Rule{
		ID: "shifted-index", Severity: Warning,
		Summary: "the change moves another item under an override's index",
		Explanation: "An overrider's path knows a list's item only by its index. After an item is added, removed or " +
			"moved, the same overrider changes another one.",
		Example:     strings.Replace(exampleIndexed, "name: web, image", "name: web, args: [--debug, --global], image", 1),
		ExampleBase: strings.Replace(exampleIndexed, "name: web, image", "name: web, args: [--global], image", 1),
	})
	NotApplied = register(Rule{
		ID: "not-applied", Severity: Error,
		Summary: "Karmada cannot apply an object to a member",
		Explanation: "The member has an object of that name which Karmada does not manage, and the conflict resolution is " +
			"not Overwrite. In a scan, this is also any failure that a binding reports and no other rule explains. " +
			"It takes a live control plane to tell either.",
		NeedsKarmada: true,
	})
)
