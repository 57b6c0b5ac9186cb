---
{apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {namespace: $NS, name: web-deployment},
  spec: {resource: {apiVersion: apps/v1, kind: Deployment, namespace: $NS, name: web}, clusters: [{name: dc,
  replicas: 1}]}}
