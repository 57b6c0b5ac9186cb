package finding

// DataLoss is the rule about what a change takes away.
var DataLoss = register(Rule{
	ID: "data-loss", Severity: Warning,
	Summary: "the change removes an object that holds data",
	Explanation: "The base has a claim, a volume, a StatefulSet, a Namespace or a CRD that the input lacks, and " +
		"Helm, Flux and Argo CD delete what is no longer there. A new name is a removal too. " +
		"An object that the base marks to be kept, in any of those tools' ways, gets no warning.",
	Example:     "apiVersion: v1\nkind: Namespace\nmetadata: {name: store}\n",
	ExampleBase: "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
})
