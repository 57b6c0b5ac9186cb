apiVersion: v1
kind: Secret
metadata:
  name: other
  namespace: $NS
  annotations: {note: canary}
stringData: {token: canary}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: nobodys, namespace: $NS}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: anothers
  namespace: $NS
  labels: {app.kubernetes.io/managed-by: Helm}
  annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: $NS}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: adopted
  namespace: $NS
  labels: {app.kubernetes.io/managed-by: Helm}
  annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: $NS}
