# The service's ExternalName leads to loopback, where no kube-proxy is needed. Members let a caller
# of the cluster proxy in only if a ClusterRoleBinding names it, even one who may do anything.
apiVersion: v1
kind: Service
metadata: {name: karmada-aggregated-apiserver, namespace: karmada-system}
spec: {type: ExternalName, externalName: 127.0.0.1}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.cluster.karmada.io}
spec:
  group: cluster.karmada.io
  version: v1alpha1
  groupPriorityMinimum: 2000
  versionPriority: 10
  service: {name: karmada-aggregated-apiserver, namespace: karmada-system, port: $PORT}
  caBundle: $CA
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: testenv-proxy}
rules:
  - apiGroups: [cluster.karmada.io]
    resources: [clusters/proxy]
    verbs: ['*']
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: testenv-proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: testenv-proxy}
subjects:
  - {kind: User, name: admin}
  - {kind: Group, name: 'system:masters'}
