apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: more-$N}
spec:
  replicas: 6
  selector:
    matchLabels: {a: b}
  template:
    metadata:
      labels: {a: b}
      annotations: {key-$N: a}
    spec:
      containers:
        - {name: app, image: app}
