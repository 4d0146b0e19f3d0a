{{- with .Values.webhooks }}
{{- if .enabled }}
{{- $cluster := required "webhooks.cluster: give this cluster's name on the hub, such as eu/prod" .cluster }}
{{- $url := required "webhooks.url: give the address of Quorate's webhooks, such as https://quorate.example.com:7422" .url }}
{{- if eq (empty .injectToken) (empty .token) }}
  {{- fail "webhooks.token: give this cluster's token, which \"quorate webhook-url\" prints, or else set webhooks.injectToken" }}
{{- end }}
{{- $target := dict "root" $ "cluster" $cluster "url" $url "token" .token "ca" (b64enc .ca) }}
{{- include "quorate.configurations" (list $ (include "quorate.webhooks" $target) $cluster) }}
{{- end }}
{{- end }}
