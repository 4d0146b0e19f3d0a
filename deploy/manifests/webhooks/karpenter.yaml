# Admits NodeClaims. Apply it to each cluster that runs Karpenter.
#
# For an install without the charts. Put the webhooks' address for QUORATE, the cluster's token for TOKEN, and the
# certificate's authority in base64 for CA. See docs/autoscalers.md.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: quorate-nodeclaims
  annotations: { admissions.enforcer/disabled: "true" } # Or AKS edits the selectors
webhooks:
  - name: narrow.quorate.dev
    clientConfig: { url: "https://QUORATE/TOKEN/admission/nodeclaims/narrow", caBundle: CA }
    rules: [{ apiGroups: [karpenter.sh], apiVersions: [v1], resources: [nodeclaims], operations: [CREATE] }]
    objectSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: quorate-nodeclaims
  annotations: { admissions.enforcer/disabled: "true" } # Or AKS edits the selectors
webhooks:
  - name: nodeclaims.quorate.dev
    clientConfig: { url: "https://QUORATE/TOKEN/admission/nodeclaims", caBundle: CA }
    rules: [{ apiGroups: [karpenter.sh], apiVersions: [v1], resources: [nodeclaims], operations: [CREATE] }]
    objectSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
