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
---
# What the member admits, and the objects that deliveries replace, clash with or need. Add the other kinds that you propagate.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleetvet-member}
rules:
  - apiGroups: [""]
    resources: [configmaps, limitranges, namespaces, persistentvolumeclaims, resourcequotas, serviceaccounts, services]
    verbs: [get, list]
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list]}
  - {apiGroups: [admissionregistration.k8s.io, node.k8s.io, scheduling.k8s.io], resources: ["*"], verbs: [list]}
  - {apiGroups: [networking.k8s.io, storage.k8s.io], resources: [ingressclasses, storageclasses], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleetvet-member}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleetvet-member}
subjects:
  - {kind: Group, name: "system:serviceaccounts:fleetvet"}
