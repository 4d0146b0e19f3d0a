apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceclusterassignments.quorate.dev
spec:
  group: quorate.dev
  scope: Namespaced
  names:
    kind: ServiceClusterAssignment
    plural: serviceclusterassignments
    shortNames: [sca]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Hub namespace, type: string, jsonPath: .spec.masterNamespace.name }
        - { name: Cluster, type: string, jsonPath: .spec.serviceCluster.name }
        - { name: Member namespace, type: string, jsonPath: .status.memberNamespace.name }
        - { name: Phase, type: string, jsonPath: .status.phase }
        - { name: Reason, type: string, jsonPath: .status.reason }
        - { name: Message, type: string, jsonPath: .status.message, priority: 1 }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: >-
            A hub namespace's place in a member cluster. Quorate makes it from a label on that namespace.
            Making, editing or deleting it by hand assigns and removes nothing.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: self.metadata.name == self.spec.masterNamespace.name + '.' + self.spec.serviceCluster.name
              message: the name must be NAMESPACE.CLUSTER, as the spec gives them
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              required: [masterNamespace, serviceCluster]
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: the spec cannot be changed; change the labels of the hub namespace
              properties:
                masterNamespace:
                  description: The namespace of the hub.
                  type: object
                  required: [name]
                  properties:
                    name: { type: string, maxLength: 63, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" }
                    uid: { type: string, maxLength: 64 }
                serviceCluster:
                  description: A ClusterProfile or Cluster in this object's namespace.
                  type: object
                  required: [name]
                  properties:
                    name: { type: string, maxLength: 253 }
            status:
              type: object
              properties:
                phase: { type: string, enum: [Pending, Ready, Terminating] }
                clusterIdentity:
                  description: The uid of the member's kube-system namespace, recorded before anything is made there.
                  type: string
                  maxLength: 64
                memberNamespace:
                  description: The namespace in the member, once it exists.
                  type: object
                  properties:
                    name: { type: string, maxLength: 63 }
                    uid: { type: string, maxLength: 64 }
                reason: { type: string, maxLength: 64 }
                message: { type: string, maxLength: 4096 }
