apiVersion: extensions/v1beta1
kind: Ingress
metadata: &m {name: a} # b
spec:
  backend: {serviceName: c, servicePort: 80}
