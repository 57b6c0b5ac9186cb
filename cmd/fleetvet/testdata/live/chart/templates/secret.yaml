{{- $old := lookup "v1" "Secret" .Release.Namespace "web" }}
{{- if and .Release.IsUpgrade (not $old) }}{{ fail "give the current password" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: web}
immutable: true
data:
  password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $old }}
---
apiVersion: v1
kind: Secret
metadata: {name: settings}
stringData:
  settings: "level={{ .Values.level }} salt={{ randAlphaNum 12 }}"
  ca.crt: {{ (genCA "web" 1).Cert | quote }}
{{- with .Values.print }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: printed}
data: {all: {{ lookup "v1" "Secret" $.Release.Namespace . | toJson | quote }} }
{{- end }}
