apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: web}
spec:
  backend: {serviceName: web, servicePort: 80}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: invalid}
spec: {replica: 1, paused: maybe}
---
apiVersion: unknown.example/v1
kind: Unknown
metadata: {name: unknown}
