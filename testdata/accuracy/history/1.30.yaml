# Objects that Kubernetes 1.30 treats differently from 1.29.
apiVersion: v1
kind: Pod
metadata: {name: sleep}
spec:
  containers: [{name: app, image: app, lifecycle: {preStop: {sleep: {seconds: 5}}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ratchets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Ratchet, plural: ratchets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: integer, x-kubernetes-validations: [{rule: "!oldSelf.hasValue() || self >= oldSelf.value()", optionalOldSelf: true}]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: no-shares}
spec: {type: Limited, limited: {nominalConcurrencyShares: 0, limitResponse: {type: Reject}}}
---
apiVersion: v1
kind: Pod
metadata: {name: token-path}
spec:
  containers: [{name: app, image: app, volumeMounts: [{name: token, mountPath: /token}]}]
  serviceAccountName: app
  volumes: [{name: token, projected: {sources: [{serviceAccountToken: {path: ../token}}]}}]
