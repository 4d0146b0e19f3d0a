apiVersion: v1
kind: Service
metadata: {{- include "quorate.metadata" (list . "") | nindent 2 }}
    app.kubernetes.io/component: server
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "quorate.selector" (list . "server") | nindent 4 }}
  ports:
    # A mesh or a gateway must take all three for TLS, whatever their names suggest.
    - { name: grpc, port: 7420, targetPort: grpc, appProtocol: tls }
    - { name: https, port: 7421, targetPort: https, appProtocol: https }
    {{- if .Values.webhooks.enabled }}
    - { name: webhooks, port: 7422, targetPort: webhooks, appProtocol: https }
    {{- end }}
