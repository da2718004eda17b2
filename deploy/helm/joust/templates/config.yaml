apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "joust.labels" . | nindent 4 }}
data:
  joust.yaml: | {{- include "joust.settings" . | nindent 4 }}
  templates.yaml: | {{- include "joust.templates" . | nindent 4 }}
