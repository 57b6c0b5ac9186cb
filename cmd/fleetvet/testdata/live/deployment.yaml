apiVersion: apps/v1
kind: Deployment
metadata: {namespace: $NS, name: $NAME}
spec:
  selector: {matchLabels: {app: $NAME}}
  template:
    metadata: {labels: {app: $NAME}}
    spec: {containers: [{name: app, image: app}], $POD}
