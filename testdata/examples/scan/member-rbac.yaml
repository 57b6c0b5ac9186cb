apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleetvet-groups}
rules:
  - apiGroups: [""]
    resources: [groups]
    resourceNames: ["system:serviceaccounts", "system:serviceaccounts:fleetvet"]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleetvet-groups}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleetvet-groups}
subjects:
  - {kind: ServiceAccount, name: karmada-impersonator, namespace: karmada-cluster}
