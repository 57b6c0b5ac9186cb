apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {namespace: $NS, name: $NAME}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: $DEPLOYMENT}]
  overrideRules: [{overriders: {plaintext: [{$PATCH}]}}]
