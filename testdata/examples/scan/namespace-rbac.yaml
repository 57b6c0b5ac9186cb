apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: fleetvet-scan, namespace: shop}
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fleetvet-scan, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fleetvet-scan}
subjects:
  - {kind: ServiceAccount, name: ci, namespace: shop}
