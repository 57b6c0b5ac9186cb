# Objects that Kubernetes 1.25 treats differently from 1.24.
apiVersion: batch/v1
kind: CronJob
metadata: {name: time-zone}
spec:
  schedule: "@daily"
  timeZone: Etc/UTC
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: probe-grace}
spec:
  containers: [{name: app, image: app, livenessProbe: {tcpSocket: {port: 80}, terminationGracePeriodSeconds: 5}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ranges.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Range, plural: ranges}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}
---
apiVersion: example.com/v1
kind: Range
metadata: {name: breaks-a-rule}
spec: -1
---
apiVersion: v1
kind: Pod
metadata: {name: slash-in-sysctl}
spec:
  containers: [{name: app, image: app}]
  securityContext: {sysctls: [{name: net/ipv4/ip_forward, value: "1"}]}
