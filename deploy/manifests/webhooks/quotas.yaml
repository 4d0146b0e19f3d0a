# Refuses CapacityQuotas and FleetQuotas that a policy rejects. Apply it to each cluster that has quotas.
#
# For an install without the charts. Put the webhooks' address for QUORATE, the cluster's token for TOKEN, and the
# certificate's authority in base64 for CA. See docs/autoscalers.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: quorate-quotas
  annotations: { admissions.enforcer/disabled: "true" } # Or AKS edits the selectors
webhooks:
  - name: quotas.quorate.dev
    clientConfig: { url: "https://QUORATE/TOKEN/admission/capacityquotas", caBundle: CA }
    rules:
      - apiGroups: [autoscaling.x-k8s.io]
        apiVersions: ["*"]
        resources: [capacityquotas]
        operations: [CREATE, UPDATE]
      # Only the hub needs this rule.
      - apiGroups: [quorate.dev]
        apiVersions: ["*"]
        resources: [fleetquotas]
        operations: [CREATE, UPDATE]
    objectSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
  # This one only logs who deletes a quota, so leave it at Ignore.
  - name: deletions.quorate.dev
    clientConfig: { url: "https://QUORATE/TOKEN/admission/capacityquotas", caBundle: CA }
    rules:
      - apiGroups: [autoscaling.x-k8s.io]
        apiVersions: ["*"]
        resources: [capacityquotas]
        operations: [DELETE]
      - apiGroups: [quorate.dev]
        apiVersions: ["*"]
        resources: [fleetquotas]
        operations: [DELETE]
    objectSelector:
      matchExpressions: [{ key: quorate.dev/trim, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
