package finding

// The rules about admission, and about what controllers make of a workload.
var (
	PodsRefused = register(Rule{
		ID: "pods-refused", Severity: Error,
		Summary: "the server refuses a pod, or something else that a workload's controller makes",
		Explanation: "A workload is accepted whatever becomes of its ReplicaSet, Jobs, claims and pods, so no dry run " +
			"shows this. It is a warning where a fact is missing: a webhook may mend the pod, the namespace's level is " +
			"from another folder, or no pod is asked for yet.",
		Example: `apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: report, image: "report:1.0 "}]
`,
	})
	AdmissionRefused = register(Rule{
		ID: "admission-refused", Severity: Error,
		Summary: "admission refuses an object that is valid by itself",
		Explanation: "An admission policy denies it, it breaks a quota or a LimitRange, or its namespace is not there. " +
			"It is a warning where a fact is missing, as for `pods-refused`.",
		Example: `apiVersion: v1
kind: ResourceQuota
metadata: {name: network}
spec:
  hard: {services.loadbalancers: 0}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  ports: [{port: 80}]
`,
	})
	AdmissionWarning = register(Rule{
		ID: "admission-warning", Severity: Warning,
		Summary:     "Pod Security or an admission policy warns of an object",
		Explanation: "The namespace has a `warn` level, or the policy's binding has the action `Warn`.",
		Example: `apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {pod-security.kubernetes.io/warn: baseline}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  hostPID: true
  containers: [{name: web, image: web}]
`,
	})
	NoRoomToSurge = register(Rule{
		ID: "no-room-to-surge", Severity: Warning,
		Summary: "a quota holds a Deployment's replicas, but not the extra pods of its rollout",
		Explanation: "A rolling update starts `maxSurge` new pods before it stops old ones. While the quota refuses " +
			"them the rollout is slow, and with `maxUnavailable` at 0 it may never begin.",
		Example: `apiVersion: v1
kind: ResourceQuota
metadata: {name: compute}
spec:
  hard: {pods: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`,
	})
)
