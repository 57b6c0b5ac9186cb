package apiserver

// history lists, by the release that made it, each change to what a server with default
// flags accepts. The imported rules know only the newest state; skew.go winds them back.
var history = map[int][]change{
	22: {
		newValue{at: "PersistentVolumeClaim,PersistentVolume spec.accessModes[]", value: "ReadWriteOncePod"},
	},
	27: {
		tightening{at: "pod topologySpreadConstraints[].labelSelector", cannotWork: true},
	},
	31: {
		gate{name: "MatchLabelKeysInPodAffinity", at: "pod affinity.*.requiredDuringSchedulingIgnoredDuringExecution[].matchLabelKeys"},
	},
	34: {
		tightening{at: "StatefulSet spec.template.spec", except: "spec.template.spec.restartPolicy", cannotWork: true},
		tightening{at: "HorizontalPodAutoscaler spec.scaleTargetRef.apiVersion", cannotWork: true},
	},
	36: {
		tightening{at: "Service spec.loadBalancerSourceRanges", detail: "bits set beyond the prefix length"},
	},
	37: {
		gate{name: "MaxUnavailableStatefulSet", at: "StatefulSet spec.updateStrategy.rollingUpdate.maxUnavailable"},
	},
}
