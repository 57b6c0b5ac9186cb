apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: harmless, namespace: shop}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: sound}]
  overrideRules: [{overriders: {plaintext: [{path: /data/mode, operator: replace, value: slow}]}}]
---
# It selects by the label that the cluster-wide policy adds.
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: by-added-label, namespace: shop}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {tier: edge}}}]
  overrideRules: [{overriders: {plaintext: [{path: /data/mode, operator: replace, value: 3}]}}]
---
# It mends the first step, which uncovers the second.
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: old, namespace: shop}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: broken}]
  overrideRules: [{overriders: {plaintext: [{path: /data/mode, operator: replace, value: 3}]}}]
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: runs-later, namespace: shop}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: broken}]
  overrideRules: [{overriders: {plaintext: [{path: /data/mode, operator: replace, value: slow}]}}]
---
# The template has no binding yet, so no member is known to hold the older data.
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: before-delivery, namespace: shop}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: frozen}]
  overrideRules: [{overriders: {plaintext: [{path: /data/mode, operator: replace, value: slow}]}}]
