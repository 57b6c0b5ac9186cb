apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: $NS
  name: web
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"policy/v1beta1","kind":"PodDisruptionBudget"}'}
---
apiVersion: v1
kind: Service
metadata: {namespace: $NS, name: web}
spec:
  type: LoadBalancer
  loadBalancerIP: 192.0.2.1
  ports:
    - {port: 80}
---
apiVersion: v1
kind: Pod
metadata: {namespace: $NS, name: defaulted}
spec:
  serviceAccountName: web
  containers:
    - {name: web, image: web}
