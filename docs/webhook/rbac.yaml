# For Karmada's API server: the webhook's account, and what it may do.
apiVersion: v1
kind: Namespace
metadata:
  name: fleetvet
  labels: {namespace.karmada.io/skip-auto-propagation: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: webhook, namespace: fleetvet}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: webhook-token
  namespace: fleetvet
  annotations: {kubernetes.io/service-account.name: webhook}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleetvet-webhook}
rules:
  # The fleet.
  - {apiGroups: [cluster.karmada.io], resources: [clusters], verbs: [list, watch]}
  - apiGroups: [policy.karmada.io]
    resources: [overridepolicies, clusteroverridepolicies, propagationpolicies, clusterpropagationpolicies]
    verbs: [list, watch]
  - {apiGroups: [work.karmada.io], resources: [resourcebindings, clusterresourcebindings], verbs: [list, watch]}
  - apiGroups: [config.karmada.io]
    resources: [resourceinterpretercustomizations, resourceinterpreterwebhookconfigurations]
    verbs: [list, watch]
  # The schemas of the control plane and of the members.
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [cluster.karmada.io], resources: [clusters/proxy], verbs: [get]}
  # Whether the mutating path is registered.
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [list, watch]}
  # What a requester may read.
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  # The templates. Add the other kinds that you propagate; Secrets are left out on purpose.
  - apiGroups: [""]
    resources: [configmaps, limitranges, namespaces, persistentvolumeclaims, pods, resourcequotas, serviceaccounts, services]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings, clusterroles, rolebindings, roles], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleetvet-webhook}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleetvet-webhook}
subjects:
  - {kind: ServiceAccount, name: webhook, namespace: fleetvet}
