apiVersion: v1
kind: Node
metadata: {name: behind}
status: {nodeInfo: {kubeletVersion: v1.33.4}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: owned
  namespace: default
  ownerReferences: [{apiVersion: batch/v1beta1, kind: CronJob, name: nightly, uid: 6f1d}]
spec: {podSelector: {}}
