apiVersion: v1
kind: Secret
metadata:
  namespace: $NS
  name: $NAME
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '$APPLIED'}
stringData: {password: $VALUE}
