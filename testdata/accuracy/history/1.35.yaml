# Objects that Kubernetes 1.35 treats differently from 1.34, and each addition to CEL up to then.
apiVersion: v1
kind: Pod
metadata: {name: restart-rules}
spec:
  containers: [{name: app, image: app, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: init-restart}
spec:
  containers: [{name: app, image: app}]
  initContainers: [{name: setup, image: setup, restartPolicy: Never}]
---
apiVersion: v1
kind: Pod
metadata: {name: variable-from-file}
spec:
  containers: [{name: app, image: app, env: [{name: KEY, valueFrom: {fileKeyRef: {volumeName: data, path: env, key: KEY}}}]}]
  volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: hostname}
spec:
  containers: [{name: app, image: app}]
  hostnameOverride: app.example.com
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: tolerance}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
  maxReplicas: 3
  behavior: {scaleUp: {tolerance: 50m}}
---
apiVersion: v1
kind: Pod
metadata: {name: image-volume}
spec:
  containers: [{name: app, image: app, volumeMounts: [{name: model, mountPath: /model}]}]
  volumes: [{name: model, image: {reference: model}}]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: allocatable}
spec: {nodeAllocatableUpdatePeriodSeconds: 60}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: quantitys.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Quantity, plural: quantitys}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "isQuantity(self)"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: optionals.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Optional, plural: optionals}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "optional.of(self).hasValue()"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Set, plural: sets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "sets.contains([self], ['a'])"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: addresss.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Address, plural: addresss}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "isIP(self)"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: formats.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Format, plural: formats}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "!format.dns1123Label().validate(self).hasValue()"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pairs.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pair, plural: pairs}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "[self].all(i, v, i == 0)"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: versions.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Version, plural: versions}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "isSemver(self)"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sorteds.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Sorted, plural: sorteds}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "[self].sort().size() == 1"}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: sorted}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None, matchConditions: [{name: sorted, expression: "[2, 1].sort()[0] == 1"}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: sorted}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: "[2, 1].sort()[0] == 1"}]
---
apiVersion: v1
kind: Service
metadata: {name: prefer-close}
spec: {trafficDistribution: PreferClose, ports: [{port: 80}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: aliases.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Alias, plural: aliases}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, format: k8s-short-name, x-kubernetes-validations: [{rule: self != ""}]}
---
apiVersion: example.com/v1
kind: Alias
metadata: {name: not-a-short-name}
spec: Not_A_Name
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: token-requests}
spec: {tokenRequests: [{audience: vault}], requiresRepublish: true}
