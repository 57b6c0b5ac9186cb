apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations: [{rule: "self.metadata.name != 'b' || !has(self.spec.port)"}]
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: "!has(self.pair) || self.pair[0] != self.pair[1]"}]
            properties:
              pair: {type: array, items: {type: object, properties: {unnamed: {type: string}, wait: {type: string, format: duration}}}}
              port: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "type(self) == int || self != '1'"}]}
              order:
                type: array
                items: {type: integer, maximum: 2}
                x-kubernetes-validations: [{rule: "size(self) < 2 || self[0] <= self[1]"}]
              keyed:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [id]
                items: {type: object, required: [id], properties: {id: {type: string}}}
              named: {type: object, additionalProperties: {type: string, x-kubernetes-validations: [{rule: "self != 'c'"}]}}
              closed: {type: object, additionalProperties: false, properties: {word: {type: string, x-kubernetes-validations: [{rule: "self != 'c'"}]}}}
              embedded:
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations: [{rule: "self.metadata.name != 'c'"}]
              texts: {type: array, items: {type: string, x-kubernetes-validations: [{rule: "!self.contains(self + 'x')"}]}}
