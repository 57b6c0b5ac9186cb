# Objects that Kubernetes 1.32 treats differently from 1.31.
apiVersion: batch/v1
kind: Job
metadata: {name: managed-by}
spec:
  managedBy: example.com/queue
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: variable-name}
spec:
  containers: [{name: app, image: app, env: [{name: "Logging:Level", value: debug}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: variable-prefix}
spec:
  containers: [{name: app, image: app, envFrom: [{prefix: "1_", configMapRef: {name: app}}]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: references.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Reference, plural: references}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {namespace: {type: string}}, x-kubernetes-validations: [{rule: has(self.namespace)}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ratios.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Ratio, plural: ratios}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: number, x-kubernetes-validations: [{rule: self > 0}]}
