# This CRD has no CEL rule, but much that only the server's own code can check.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: plains.plain.example.com}
spec:
  group: plain.example.com
  scope: Namespaced
  names: {kind: Plain, plural: plains}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [paused]
          properties:
            paused: {type: boolean, default: false}
            port: {x-kubernetes-int-or-string: true}
            note: {type: string, nullable: true}
            old: {type: string, description: "Deprecated: use note."}
            free: {type: object, x-kubernetes-preserve-unknown-fields: true}
            inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
            tags: {type: array, maxItems: 2, items: {type: string}, x-kubernetes-list-type: set}
