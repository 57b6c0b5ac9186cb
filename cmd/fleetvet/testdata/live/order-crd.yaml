apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: orders.stored.example}
spec:
  group: stored.example
  scope: Namespaced
  names: {kind: Order, plural: orders}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties: {sent: {type: boolean}, status: {type: object, properties: {paid: {type: boolean}}}}
          x-kubernetes-validations:
            - {rule: "oldSelf.hasValue() || !self.sent", optionalOldSelf: true}
            - {rule: "!self.sent || has(self.status) && self.status.paid"}
