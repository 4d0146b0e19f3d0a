apiVersion: v1
kind: ConfigMap
metadata: {{- include "quorate.metadata" (list . "") | nindent 2 }}
data:
  {{- range $file, $content := dict "validators.yaml" .Values.validators "instance-types.yaml" .Values.instanceTypes }}
  {{ $file }}: {{ kindIs "string" $content | ternary $content (toYaml $content) | toJson }}
  {{- end }}
  {{- with .Values.members.accessProviders }}
  providers.json: {{ dict "providers" . | toJson | toJson }}
  {{- end }}
