---
{apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {namespace: $NS, name: settings-configmap},
  spec: {resource: {apiVersion: v1, kind: ConfigMap, namespace: $NS, name: settings}, requiredBy: [{name: other,
  clusters: [{name: dc}]}]}}
