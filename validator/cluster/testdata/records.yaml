apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Service
metadata:
  namespace: shop
  name: web
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"Service","spec":{"as":"written"}}'}
spec:
  ports:
    - {port: 80}
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: copied
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1beta2","kind":"DaemonSet"}'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: garbled
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{'}
