apiVersion: example.com/v1
kind: Release
metadata: {name: web}
spec:
  chart: web # fleetvet:ignore unknown-field
  values:
    replicas: 010
