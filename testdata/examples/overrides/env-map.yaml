apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: frontend, namespace: shop}
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: frontend}
  overrideRules:
    - targetCluster:
        labelSelector:
          matchLabels: {env: prod}
      overriders:
        plaintext:
          - path: /spec/template/spec/containers/0/env
            operator: replace
            value: {bad: bad1}
