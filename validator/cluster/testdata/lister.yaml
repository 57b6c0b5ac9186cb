---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $NS, name: one}, data: {a: b}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $NS, name: two}, data: {c: d}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: $NS, labels: {a: b}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: $NS, name: web}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: $NS, name: reader}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [one, absent], verbs: [get]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: $NS, name: reader}
roleRef: {kind: Role, name: reader}
subjects: [{kind: ServiceAccount, namespace: $NS, name: reader}]
