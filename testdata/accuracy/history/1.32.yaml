# Objects that Kubernetes 1.32 treats differently from 1.31.
apiVersion: batch/v1
kind: Job
metadata: {name: managed-by}
spec:
  managedBy: example.com/queue
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: variable-name}
spec:
  containers: [{name: app, image: app, env: [{name: "Logging:Level", value: debug}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: variable-prefix}
spec:
  containers: [{name: app, image: app, envFrom: [{prefix: "1_", configMapRef: {name: app}}]}]
