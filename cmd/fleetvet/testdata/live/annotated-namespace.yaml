apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata: {name: $NAME}
spec:
  resourceSelectors: [{apiVersion: v1, kind: Namespace, name: $NAME}]
  overrideRules: [{overriders: {plaintext: [{operator: add, path: /metadata/annotations/team, value: shop}]}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: $NAME}
