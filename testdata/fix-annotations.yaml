# One policy annotates two workloads, and its first step wipes the annotations of one.
apiVersion: apps/v1
kind: Deployment
metadata: {name: annotated, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      annotations: {owner: shop}
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: bare, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: web, namespace: shop}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
  overrideRules:
    - overriders:
        plaintext:
          - path: /spec/template/metadata/annotations
            operator: add
            value: {}
          - path: /spec/template/metadata/annotations/test
            operator: add
            value: hello
