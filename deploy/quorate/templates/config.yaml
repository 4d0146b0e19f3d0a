{{- $files := dict "validators.yaml" .Values.validators "instance-types.yaml" .Values.instanceTypes }}
{{- with .Values.prices }}{{ $_ := set $files "prices.yaml" . }}{{ end }}
{{- $size := 0 }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "quorate.metadata" (list . "") | nindent 2 }}
data:
  {{- range $file, $content := $files }}
  {{- $text := kindIs "string" $content | ternary $content (toYaml $content) }}
  {{- $size = add $size (len $text) }}
  {{ $file }}: {{ toJson $text }}
  {{- end }}
  {{- if gt $size 1048576 }}
    {{- fail "validators, instanceTypes and prices are over a ConfigMap's 1 MiB together; gzip the large ones into ConfigMaps, and name those in instanceTypesConfigMap and pricesConfigMap" }}
  {{- end }}
  {{- with .Values.members.accessProviders }}
  providers.json: {{ dict "providers" . | toJson | toJson }}
  {{- end }}
