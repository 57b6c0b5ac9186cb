apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {namespace: shop, name: scalers}
spec:
  resourceSelectors:
    - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {namespace: shop, name: scalers}
spec:
  resourceSelectors:
    - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
  overrideRules:
    - overriders:
        plaintext:
          - operator: replace
            path: /spec/metrics/1
            value: {}
