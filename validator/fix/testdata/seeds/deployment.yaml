apiVersion: apps/v1beta1
kind: Deployment
metadata:
  name: a
spec:
  replica: "2"
  template:
    metadata: {labels: {v: 1.10}}
    spec:
      containers:
      - name: a
        image: |
          b
