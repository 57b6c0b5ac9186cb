apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleetvet-proxy}
rules:
  - {apiGroups: [cluster.karmada.io], resources: [clusters/proxy], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleetvet-proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleetvet-proxy}
subjects:
  - {kind: ServiceAccount, name: scan, namespace: fleetvet}
