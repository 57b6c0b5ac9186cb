apiVersion: apps/v1
kind: Deployment
metadata: {name: many, namespace: $NS}
spec:
  replicas: 4
  selector: {matchLabels: {app: many}}
  template:
    metadata: {labels: {app: many}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: large, namespace: $NS}
spec:
  selector: {matchLabels: {app: large}}
  template:
    metadata: {labels: {app: large}}
    spec: {containers: [{name: web, image: web, resources: {limits: {cpu: 2}}}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: unseen, namespace: $NS}
spec:
  template:
    spec: {restartPolicy: Never, serviceAccountName: newer, priorityClassName: newer, containers: [{name: a, image: a}]}
