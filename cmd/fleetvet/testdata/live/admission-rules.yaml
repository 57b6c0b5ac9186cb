apiVersion: v1
kind: LimitRange
metadata: {name: recorded-limits, namespace: $NS}
spec:
  limits: [{type: Container, max: {cpu: "1"}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: recorded-param, namespace: $NS}
data: {replicas: "3"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other, namespace: $NS}
data: {value: CANARY}
---
apiVersion: v1
kind: Secret
metadata: {name: recorded-param, namespace: $NS}
stringData: {value: CANARY}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  validations: [{expression: "object.spec.replicas <= int(params.data.replicas)", message: too many replicas}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec:
  policyName: $NS
  validationActions: [Deny]
  paramRef: {name: recorded-param, namespace: $NS, parameterNotFoundAction: Deny}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS-secret}
spec:
  paramKind: {apiVersion: v1, kind: Secret}
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
    resourceRules: [{apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs]}]
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS-secret}
spec:
  policyName: $NS-secret
  validationActions: [Deny]
  paramRef: {name: recorded-param, namespace: $NS, parameterNotFoundAction: Deny}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: recorded.example.com
  clientConfig: {url: "https://127.0.0.1:1/CANARY"}
  admissionReviewVersions: [v1]
  sideEffects: None
