package object

var podSpecPaths = map[string]Path{
	"Pod":                   NewPath("spec"),
	"PodTemplate":           NewPath("template", "spec"),
	"CronJob":               NewPath("spec", "jobTemplate", "spec", "template", "spec"),
	"DaemonSet":             NewPath("spec", "template", "spec"),
	"Deployment":            NewPath("spec", "template", "spec"),
	"Job":                   NewPath("spec", "template", "spec"),
	"ReplicaSet":            NewPath("spec", "template", "spec"),
	"ReplicationController": NewPath("spec", "template", "spec"),
	"StatefulSet":           NewPath("spec", "template", "spec"),
}

// PodSpecPath returns where the built-in kind of that name keeps its pod's spec, or nil if it has none.
func PodSpecPath(kind string) Path { return podSpecPaths[kind] }
