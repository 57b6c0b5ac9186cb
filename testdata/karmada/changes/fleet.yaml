apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: ap}
spec: {syncMode: Push}
status: {kubernetesVersion: v1.29.0}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: eu}
spec: {syncMode: Push}
status: {kubernetesVersion: v1.37.0}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: us}
spec: {syncMode: Push, zones: [us-a, us-b]}
status: {kubernetesVersion: v1.37.0}
