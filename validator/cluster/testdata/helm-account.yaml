apiVersion: v1
kind: ServiceAccount
metadata:
  name: $NAME
  annotations: {meta.helm.sh/release-name: $NAME, meta.helm.sh/release-namespace: $NS}
