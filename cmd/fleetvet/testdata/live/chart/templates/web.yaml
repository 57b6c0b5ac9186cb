apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    budgets: {{ .Capabilities.APIVersions.Has "policy/v1beta1" | quote }}
spec:
  selector:
    matchLabels:
      app: {{ .Values.app }}
  template:
    metadata:
      labels: {app: {{ .Values.app }} }
      annotations:
        checksum: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}
        rolled: {{ now | date "2006-01-02T15:04:05" | quote }}
    spec: {containers: [{name: web, image: web}]}
