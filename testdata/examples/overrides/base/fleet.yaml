# The members, as `kubectl get clusters -o yaml` prints them, cut down to what matters.
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: ap, labels: {env: prod}}
spec: {syncMode: Push, region: ap-south}
status: {kubernetesVersion: v1.29.4}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: dc, labels: {env: prod}}
spec: {syncMode: Push, region: eu-west}
status: {kubernetesVersion: v1.34.3}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: lab, labels: {env: staging}}
spec: {syncMode: Push, region: eu-west}
status: {kubernetesVersion: v1.34.3}
