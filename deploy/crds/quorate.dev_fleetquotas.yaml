apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleetquotas.quorate.dev
spec:
  group: quorate.dev
  scope: Cluster
  names:
    kind: FleetQuota
    plural: fleetquotas
    shortNames: [fq]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Valid, type: string, jsonPath: '.status.conditions[?(@.type=="quorate.dev/Valid")].status' }
        - { name: Clusters, type: integer, jsonPath: .status.clusters }
        - { name: Used, type: string, jsonPath: .status.used.resources }
        - { name: Limits, type: string, jsonPath: .spec.limits.resources }
        - name: Message
          type: string
          jsonPath: '.status.conditions[?(@.type=="quorate.dev/Valid")].message'
          priority: 1
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: One limit on the nodes of many clusters. Quorate reads it from the hub only.
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              required: [limits]
              properties:
                clusters:
                  description: The clusters that it covers. Left out, it covers every cluster, the hub too.
                  type: object
                  properties: &clusters
                    inventories:
                      description: The cluster is listed in one of these namespaces of the hub.
                      type: array
                      minItems: 1
                      items: &name { type: string, maxLength: 63, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" }
                    clusterSet:
                      description: The cluster is in this ClusterSet.
                      type: string
                      maxLength: 63
                    selector:
                      description: The cluster has these labels. Whoever may label a cluster can move it out.
                      type: object
                      x-kubernetes-map-type: atomic
                      properties: &selector
                        matchLabels:
                          type: object
                          additionalProperties: { type: string }
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key: { type: string }
                              operator: { type: string, enum: [In, NotIn, Exists, DoesNotExist] }
                              values: { type: array, items: { type: string } }
                selector:
                  description: The nodes that it counts. Left out, it counts every node.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties: *selector
                limits:
                  description: The most that those nodes may have, over all those clusters together.
                  type: object
                  required: [resources]
                  properties: &amounts
                    resources:
                      description: >-
                        Quantities by resource, such as nodes, cpu, memory or nvidia.com/gpu. Each is a whole number,
                        except that quorate.dev/hourly-cost may have a fraction.
                      type: object
                      maxProperties: 20
                      # A schema has no type for "a string or any number": int-or-string would refuse 212.40.
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        minimum: 0
                        pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                shares:
                  description: Parts of the limit that are kept for some nodes. A node belongs to the first that selects it.
                  type: array
                  maxItems: 64
                  # Their order matters, so server-side apply must not merge them.
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required: [name, guaranteed]
                    properties:
                      name: *name
                      clusters:
                        description: The share's clusters, among those of the quota. Left out, it is all of them.
                        type: object
                        properties: *clusters
                      selector:
                        description: The share's nodes, among those of the quota. Left out, it is all of them.
                        type: object
                        properties: *selector
                      guaranteed:
                        description: What is kept from all others while the share does not use it.
                        type: object
                        required: [resources]
                        properties: *amounts
                requireCurrent:
                  description: Grant nothing while the hub or a covered cluster is not CURRENT.
                  type: boolean
            status:
              description: Written with --write-status, at most every 10 seconds.
              type: object
              properties:
                clusters:
                  description: How many clusters the enforced generation covers.
                  type: integer
                used:
                  description: What their nodes use of each resource that the enforced generation limits.
                  type: object
                  properties:
                    resources:
                      type: object
                      additionalProperties: { type: string }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: { type: string, maxLength: 316 }
                      status: { type: string, enum: ["True", "False", Unknown] }
                      observedGeneration: { type: integer, format: int64, minimum: 0 }
                      reason: { type: string, maxLength: 1024 }
                      message: { type: string, maxLength: 32768 }
                      lastTransitionTime: { type: string, format: date-time }
