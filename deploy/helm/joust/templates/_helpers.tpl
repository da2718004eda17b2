{{- define "joust.labels" -}}
app.kubernetes.io/name: joust
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "joust.settings" -}}
{{- $own := dict
  "data" "/data/joust"
  "deployer" "kubernetes"
  "artifacts_url" (required "Set s3.url to s3://BUCKET/PREFIX." .Values.s3.url)
  "s3_endpoint" .Values.s3.endpoint
  "s3_region" .Values.s3.region
  "kubernetes_image" (required "Set image to one built from deploy/Dockerfile." .Values.image)
  "kubernetes_templates" "/etc/joust/templates.yaml" }}
{{- range $name, $value := .Values.workers }}
{{- $_ := set $own (print "kubernetes_" $name) $value }}
{{- end }}
{{- toYaml (merge $own .Values.settings) }}
{{- end }}

{{- define "joust.templates" -}}
{{- $own := dict }}
{{- with .Values.imagePullSecrets }}
{{- $own = dict "workerPod" (dict "imagePullSecrets" .) "jobPod" (dict "imagePullSecrets" .) }}
{{- end }}
{{- if or .Values.s3.useRole .Values.s3.roleArn }}
{{- range list "workerPod" "vllmPod" "jobPod" }}
{{- $own = merge $own (dict . (dict "serviceAccountName" (print $.Release.Name "-workers"))) }}
{{- end }}
{{- end }}
{{- toYaml (merge (deepCopy .Values.templates) $own) }}
{{- end }}
