apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: edge}
spec: {syncMode: Push}
status: {kubernetesVersion: v1.34.3}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bundles.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Bundle, plural: bundles}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                resources:
                  type: array
                  maxItems: 4
                  items:
                    type: object
                    x-kubernetes-embedded-resource: true
                    x-kubernetes-validations:
                      - rule: "!has(self.data) || !('key' in self.data)"
                        messageExpression: "'remove ' + self.data['key']"
                    properties:
                      stringData: {type: object, additionalProperties: {type: string, pattern: "^[a-z]+$"}}
                      data: {type: object, maxProperties: 4, additionalProperties: {type: string, maxLength: 64}}
