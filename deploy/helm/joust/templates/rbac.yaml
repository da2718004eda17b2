apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "joust.labels" . | nindent 4 }}
  {{- with .Values.s3.roleArn }}
  annotations: {eks.amazonaws.com/role-arn: {{ . | quote }}}
  {{- end }}
---
{{- if or .Values.s3.useRole .Values.s3.roleArn }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-workers
  labels: {{- include "joust.labels" . | nindent 4 }}
  {{- with .Values.s3.roleArn }}
  annotations: {eks.amazonaws.com/role-arn: {{ . | quote }}}
  {{- end }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "joust.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # Each goes with the worker or the Job that owns it.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, create, patch, delete]}
  {{- if eq .Values.workers.serving "kserve" }}
  - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [list, create, delete]}
  {{- else }}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, create, delete]}
  - {apiGroups: [""], resources: [services], verbs: [create, delete]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "joust.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace | quote }}}
