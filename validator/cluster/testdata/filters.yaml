apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels: {test: filters}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-b}
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: team-a
  name: one
  labels: {test: filters}
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: team-b
  name: two
  labels: {test: filters}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: team-b, name: three}
---
apiVersion: v1
kind: Event
metadata:
  namespace: team-a
  name: four
  labels: {test: filters}
involvedObject: {namespace: team-a}
