apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {namespace: default, name: local}
spec: {minAvailable: 1}
