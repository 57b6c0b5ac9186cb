apiVersion: v1
kind: Namespace
metadata: {name: fleetvet}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: scan, namespace: fleetvet}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleetvet-scan}
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [list]}
  - {nonResourceURLs: [/metrics], verbs: [get]} # optional: for clients that call a removed API
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleetvet-scan}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleetvet-scan}
subjects:
  - {kind: ServiceAccount, name: scan, namespace: fleetvet}
