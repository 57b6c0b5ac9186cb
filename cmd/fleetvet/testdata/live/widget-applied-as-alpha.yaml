apiVersion: scan.example/v1
kind: Widget
metadata:
  namespace: $NS
  name: older
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"scan.example/v1alpha1","kind":"Widget"}'}
