# Admits scale-ups of Cluster API groups. Apply it to the hub, with the token of "local".
#
# For an install without the charts. Put the webhooks' address for QUORATE, the cluster's token for TOKEN, and the
# certificate's authority in base64 for CA. See docs/autoscalers.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: quorate-scale
  annotations: { admissions.enforcer/disabled: "true" } # Or AKS edits the selectors
webhooks:
  - name: scale.quorate.dev
    clientConfig: { url: "https://QUORATE/TOKEN/admission/scale", caBundle: CA }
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
    objectSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    # A change through /scale shows no labels, so only this one lets an autoscaler by.
    namespaceSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
---
# It never refuses. It tells Quorate that the group's next increase is not a retry of its last.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: quorate-scale-down
  annotations: { admissions.enforcer/disabled: "true" } # Or AKS edits the selectors
webhooks:
  - name: scale-down.quorate.dev
    clientConfig: { url: "https://QUORATE/TOKEN/admission/scale", caBundle: CA }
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
    objectSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    namespaceSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
