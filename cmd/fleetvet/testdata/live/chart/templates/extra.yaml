{{- with .Values.extra }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
data:
  kubernetes: {{ $.Capabilities.KubeVersion.Version }}
{{- end }}
