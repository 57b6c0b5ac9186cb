# Objects that Kubernetes 1.28 treats differently from 1.27.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: match-conditions}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None, matchConditions: [{name: always, expression: "true"}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: selinux}
spec: {seLinuxMount: true}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: host-ports}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app, ports: [{containerPort: 80}]}]
      hostNetwork: true
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: host-port-twice}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app, ports: [{containerPort: 80}, {containerPort: 80}]}]
      hostNetwork: true
