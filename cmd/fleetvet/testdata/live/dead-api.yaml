apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.dead.example}
spec:
  group: dead.example
  version: v1
  groupPriorityMinimum: 1
  versionPriority: 1
  service: {namespace: default, name: missing}
