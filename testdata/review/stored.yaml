# What a control plane stores. The policy "old" is broken already.
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: edge}
spec: {syncMode: Push}
status: {kubernetesVersion: v1.34.3}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: all, namespace: shop}
spec: {resourceSelectors: [{apiVersion: v1, kind: ConfigMap}], placement: {}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata: {name: relabel}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: sound}]
  overrideRules: [{overriders: {labelsOverrider: [{operator: add, value: {tier: edge}}]}}]
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: old, namespace: shop}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: broken}]
  overrideRules:
    - overriders:
        plaintext: [{path: /data/size, operator: remove}, {path: /data/mode, operator: replace, value: 3}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: sound, namespace: shop}, data: {mode: fast}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: broken, namespace: shop}, data: {mode: fast}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen, namespace: shop}, immutable: true, data: {mode: fast}}
