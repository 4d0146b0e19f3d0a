{{- with .Values.webhooks }}
{{- if .enabled }}
{{- $cluster := required "webhooks.cluster: give this cluster's name on the hub, such as eu/prod" .cluster }}
{{- $url := required "webhooks.url: give the address of Quorate's webhooks, such as https://quorate.example.com:7422" .url }}
{{- $token := required "webhooks.token: give this cluster's token, which \"quorate webhook-url\" prints" .token }}
{{ include "quorate.webhooks" (dict "root" $ "cluster" $cluster "url" $url "token" $token "ca" (b64enc .ca)) }}
{{- end }}
{{- end }}
