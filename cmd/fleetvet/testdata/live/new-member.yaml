apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: next}
spec: {syncMode: Pull}
status: {kubernetesVersion: v1.22.0}
