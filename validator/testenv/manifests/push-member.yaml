apiVersion: v1
kind: Secret
metadata: {name: $NAME, namespace: karmada-cluster}
stringData: {token: $TOKEN}
data: {caBundle: $CA}
---
apiVersion: v1
kind: Secret
metadata: {name: $NAME-impersonator, namespace: karmada-cluster}
stringData: {token: $IMPERSONATOR}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: $NAME}
spec:
  id: $NAME
  syncMode: Push
  apiEndpoint: $HOST
  secretRef: {name: $NAME, namespace: karmada-cluster}
  impersonatorSecretRef: {name: $NAME-impersonator, namespace: karmada-cluster}
