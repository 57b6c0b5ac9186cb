apiVersion: v1
kind: Secret
metadata: {name: db, namespace: $NS}
stringData: {password: hunter2}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: $NS}
spec: {type: NodePort, ports: [{port: 80, nodePort: 30005}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: $NS}
spec:
  selector: {matchLabels: {app: cache}}
  template: {metadata: {labels: {app: cache}}, spec: {containers: [{name: cache, image: cache}]}}
