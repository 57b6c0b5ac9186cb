apiVersion: v1
kind: Namespace
metadata: {name: $NS, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: $NS}
spec: {hard: {pods: "4"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: running, namespace: $NS}
spec:
  replicas: 3
  selector: {matchLabels: {app: running}}
  template:
    metadata: {labels: {app: running}}
    spec: {hostPID: true, containers: [{name: web, image: web}]}
