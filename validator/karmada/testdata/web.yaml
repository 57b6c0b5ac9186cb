apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {example.com/team: shop}}
spec:
  replicas: 6
  strategy: null
  template:
    spec:
      containers: [{name: web, image: "nginx:1.27", args: [a, b, c], env: [{name: A, value: a}, null]}]
