{apiVersion: v1, kind: Namespace, metadata: {name: empty}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: strict}
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers: [{name: web, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]
---
{apiVersion: v1, kind: Pod, metadata: {name: done, namespace: strict}, spec: {hostPID: true}, status: {phase: Succeeded}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: usual}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          securityContext: {seccompProfile: {type: RuntimeDefault}}
          containers: [{name: job, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: mesh}, spec: {template: {spec: {hostPID: true}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-x, namespace: mesh, ownerReferences: [{kind: DaemonSet, controller: true}]}
spec:
  hostPID: true
  initContainers: [{name: injected, securityContext: {capabilities: {add: [NET_ADMIN]}}}]
