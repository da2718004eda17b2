{{- $sqlite := eq .Values.database "sqlite" }}
{{- if and $sqlite (gt (int .Values.server.replicas) 1) }}
{{- fail "SQLite has room for one server. Set database to postgresql, or server.replicas to 1." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "joust.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.server.replicas }}
  strategy: {type: {{ ternary "Recreate" "RollingUpdate" $sqlite }}}
  selector:
    matchLabels: {{- include "joust.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "joust.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: config, configMap: {name: {{ .Release.Name }}}}
        - {name: tmp, emptyDir: {}}
        {{- if $sqlite }}
        - {name: data, persistentVolumeClaim: {claimName: {{ .Release.Name }}}}
        {{- else }}
        - {name: data, emptyDir: {}}
        {{- end }}
      containers:
        - name: server
          image: {{ .Values.image | quote }}
          command: [joust, serve, --listen, "0.0.0.0:8700"]
          env:
            - {name: JOUST_CONFIG, value: /etc/joust/joust.yaml}
            - {name: HF_HOME, value: /data/huggingface}
            {{- if not $sqlite }}
            # Without it, each server would start a database of its own.
            - name: JOUST_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ .Values.secret | quote }}, key: JOUST_DATABASE_URL}
            {{- end }}
          envFrom:
            - secretRef: {name: {{ .Values.secret | quote }}, optional: {{ or .Values.s3.useRole (not (empty .Values.s3.roleArn)) }}}
          ports:
            - {name: http, containerPort: 8700}
          readinessProbe:
            httpGet: {path: /api/health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.server.resources }}
          volumeMounts:
            - {name: config, mountPath: /etc/joust, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "joust.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "joust.labels" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
{{- if $sqlite }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "joust.labels" . | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}  # The votes outlive `helm uninstall`.
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.className }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.storage.size }}}
{{- end }}
