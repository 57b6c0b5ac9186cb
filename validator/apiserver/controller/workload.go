package controller

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Replicas returns how many pods a workload keeps. It reports false if that is up to nodes, or to a Job's progress.
func Replicas(doc object.Document) (replicas int64, isFixed bool) {
	if kind := doc["kind"]; kind == "DaemonSet" || kind == "Job" || kind == "CronJob" {
		return 1, false
	}
	replicas, isSet := object.Field[any](doc, "spec", "replicas").(int64)
	if !isSet {
		return 1, true
	}
	return replicas, true
}

// Surge returns how many pods more than its replicas a Deployment, with its defaults, asks for during a rollout.
func Surge(stored object.Document, replicas int64) int64 {
	strategy := object.Field[object.Document](stored, "spec", "strategy")
	if strategy["type"] != string(appsv1.RollingUpdateDeploymentStrategyType) {
		return 0
	}
	most := intstr.FromInt32(int32(object.Field[int64](strategy, "rollingUpdate", "maxSurge")))
	if percent := object.Field[string](strategy, "rollingUpdate", "maxSurge"); percent != "" {
		most = intstr.FromString(percent)
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&most, int(replicas), true) // the server has read it
	return min(int64(surge), replicas)
}

// Idle says when a workload that asks for no pod as it stands will do so. It is empty for all others.
func Idle(doc object.Document) string {
	spec := object.Field[object.Document](doc, "spec")
	job := spec
	if doc["kind"] == "CronJob" {
		job = object.Field[object.Document](spec, "jobTemplate", "spec")
	}
	switch zero := int64(0); {
	case spec["replicas"] == zero, job["parallelism"] == zero, job["completions"] == zero:
		return "once it is scaled up"
	case spec["suspend"] == true, job["suspend"] == true, spec["paused"] == true:
		return "once it is resumed"
	case job["managedBy"] != nil && job["managedBy"] != batchv1.JobControllerName:
		return "if the controller in managedBy makes them here"
	}
	return ""
}
