apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: mirror, namespace: shop}
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: cart}
  overrideRules:
    - targetCluster:
        labelSelector:
          matchLabels: {env: prod}
      overriders:
        imageOverrider:
          - {component: Registry, operator: replace, value: mirror.example.com}
