{{- $webhooks := .Values.webhooks }}
{{- if and $webhooks.enabled (or $webhooks.quotas.enabled $webhooks.nodeClaims.enabled $webhooks.scale.enabled) }}
{{- include "quorate.secrets" . }}
{{- $secrets := .Values.secrets }}
{{- if not (or $secrets.token $webhooks.injectToken) }}
  {{- fail "webhooks.keySecret: that Secret cannot be read, or has no entry \"key\"; make it first, or give webhooks.token or webhooks.injectToken" }}
{{- end }}
{{- if not (or $secrets.ca (hasKey $webhooks.annotations "cert-manager.io/inject-ca-from")) }}
  {{- fail "tls.existingSecret: that Secret cannot be read, or has no ca.crt; give tls.ca, or cert-manager.io/inject-ca-from in webhooks.annotations" }}
{{- end }}
{{- $service := dict "namespace" .Release.Namespace "name" .Release.Name "port" 7422 }}
{{- $token := ternary $secrets.token "" (not $webhooks.injectToken) }}
{{- $target := dict "root" . "token" $token "ca" $secrets.ca "service" $service }}
{{- include "quorate.configurations" (list . (include "quorate.hubWebhooks" $target) "local") }}
{{- end }}

{{- define "quorate.hubWebhooks" }}
{{- $target := . }}
{{- $webhooks := .root.Values.webhooks }}
{{ include "quorate.webhooks" $target }}
{{- if $webhooks.scale.enabled }}
{{ include "quorate.webhook" (list $target "Validating" "scale" "scale" "scale") }}
    failurePolicy: {{ $webhooks.scale.failurePolicy }}
    sideEffects: NoneOnDryRun
    rules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: ["*"]
        resources:
          [
            machinedeployments,
            machinedeployments/scale,
            machinepools,
            machinepools/scale,
            machinesets,
            machinesets/scale,
          ]
        operations: [CREATE, UPDATE]
    # All else that Cluster API does goes on when Quorate is down.
    matchConditions:
      - name: raises-replicas
        expression: >-
          oldObject == null ? !has(object.spec) || !has(object.spec.replicas) || object.spec.replicas > 0 :
          (has(object.spec) && has(object.spec.replicas) ? object.spec.replicas : 0) >
          (has(oldObject.spec) && has(oldObject.spec.replicas) ? oldObject.spec.replicas : 0)
      - name: has-no-deployment
        expression: >-
          !has(object.metadata.ownerReferences) || !object.metadata.ownerReferences.exists(o, o.kind == 'MachineDeployment')
      - name: is-not-scaled-from-outside
        expression: >-
          oldObject == null || request.resource.resource != 'machinepools' || !has(object.metadata.annotations) ||
          !('cluster.x-k8s.io/replicas-managed-by' in object.metadata.annotations) ||
          object.metadata.annotations['cluster.x-k8s.io/replicas-managed-by'] == 'false'
    # A change through /scale shows no labels, so only this one lets an autoscaler by.
    namespaceSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
{{ include "quorate.webhook" (list $target "Validating" "scale-down" "scale-down" "scale") }}
    # It never refuses. It tells Quorate that the group's next increase is not a retry of its last.
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    rules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: ["*"]
        resources:
          [
            machinedeployments,
            machinedeployments/scale,
            machinepools,
            machinepools/scale,
            machinesets,
            machinesets/scale,
          ]
        operations: [UPDATE]
    matchConditions:
      - name: lowers-replicas
        expression: >-
          (has(object.spec) && has(object.spec.replicas) ? object.spec.replicas : 0) <
          (has(oldObject.spec) && has(oldObject.spec.replicas) ? oldObject.spec.replicas : 0)
    namespaceSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
{{- end }}
{{- end }}
