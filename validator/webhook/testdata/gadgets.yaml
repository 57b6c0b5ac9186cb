{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.fleet.example},
  spec: {group: fleet.example, scope: Namespaced,
  names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, maximum: 987654}}}}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: gadgets},
  rules: [{apiGroups: [fleet.example], resources: [gadgets], verbs: [list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: gadgets},
  roleRef: {kind: ClusterRole, name: gadgets}, subjects: [{kind: ServiceAccount, namespace: fleetvet, name: webhook}]}
