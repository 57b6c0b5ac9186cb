apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: annotate, namespace: shop}
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment}
  overrideRules:
    - targetCluster:
        labelSelector:
          matchLabels: {env: prod}
      overriders:
        plaintext:
          - path: /spec/template/metadata/annotations/test
            operator: add
            value: "1"
