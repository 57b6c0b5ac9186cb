apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {namespace: $NS, name: $NAME}
spec: {resourceSelectors: [$SELECTOR], placement: {$PLACEMENT}}
