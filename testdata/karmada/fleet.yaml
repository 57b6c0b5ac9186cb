# The members that the scenarios were recorded against.
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: old, labels: {env: prod}}
spec: {syncMode: Push, provider: onprem, region: eu-west, zones: [eu-west-a]}
status: {kubernetesVersion: v1.21.2}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: mid, labels: {env: staging}}
spec: {syncMode: Push, provider: aws, region: us-east, zones: [us-east-a, us-east-b]}
status: {kubernetesVersion: v1.29.4}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: new, labels: {env: prod, gpu: "true"}}
spec: {syncMode: Push, provider: gcp, region: us-east, zones: [us-east-c]}
status: {kubernetesVersion: v1.34.3}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: edge, labels: {env: prod}}
spec:
  syncMode: Push
  taints: [{key: dedicated, value: retail, effect: NoSchedule}]
status: {kubernetesVersion: v1.34.3}
