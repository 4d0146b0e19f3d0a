{{- define "quorate.redisFiles" -}}
redis.conf: |
  save ""
  appendonly yes
  appendfsync {{ .Values.redis.bundled.appendfsync }}
  maxmemory {{ int .Values.redis.bundled.maxMemoryMiB }}mb
  maxmemory-policy noeviction
  # Nobody can log in as this user, but some versions replay the append-only file with its rights.
  user default off ~* &* +@all
# The password comes in on standard input, so that it is in no ConfigMap and on no command line.
start.sh: |
  set -eu
  hash=$(printf %s "$REDIS_PASSWORD" | sha256sum | cut -c 1-64)
  exec redis-server "$@" - <<END
  user quorate on #$hash ~{ {{- .Values.redis.prefix -}} }:* &{ {{- .Values.redis.prefix -}} }:* \
  +select +client|setname +info +time +wait +eval +evalsha +subscribe +publish \
  +exists +rename +unlink +hget +hmget +hgetall +hscan +hset +hdel +xadd +xrange +xrevrange +xtrim \
  +lindex +lpos +lpop +lrem +rpush
  END
{{- end }}

{{- if eq .Values.redis.mode "bundled" }}
{{- $redis := .Values.redis.bundled }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "quorate.metadata" (list . "-redis") | nindent 2 }}
data: {{- include "quorate.redisFiles" . | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "quorate.metadata" (list . "-redis") | nindent 2 }}
spec:
  selector: {{- include "quorate.selector" (list . "redis") | nindent 4 }}
  ports: [{ name: redis, port: 6379, targetPort: redis }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "quorate.metadata" (list . "-redis") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ .Release.Name }}-redis
  selector:
    matchLabels: {{- include "quorate.selector" (list . "redis") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "quorate.selector" (list . "redis") | nindent 8 }}
      annotations:
        quorate.dev/config: {{ include "quorate.redisFiles" . | sha256sum | quote }}
    spec:
      {{- include "quorate.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ quote $redis.image }}
          command: [sh, /etc/redis/start.sh]
          args: [/etc/redis/redis.conf, --dir, /data, --port, "6379"]
          env: {{- include "quorate.redisPassword" . | nindent 12 }}
          ports: [{ name: redis, containerPort: 6379 }]
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
          resources: {{- toYaml $redis.resources | nindent 12 }}
          {{- include "quorate.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/redis, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: config
          configMap: { name: {{ .Release.Name }}-redis }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $redis.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ $redis.storage }} }
{{- end }}
