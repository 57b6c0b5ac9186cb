# Objects that Kubernetes 1.26 treats differently from 1.25.
apiVersion: batch/v1
kind: Job
metadata: {name: failure-policy}
spec:
  podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: failure-policy}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: node-inclusion}
spec:
  containers: [{name: app, image: app}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app}}, nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor}]
---
apiVersion: v1
kind: Pod
metadata: {name: seven-search-domains}
spec:
  containers: [{name: app, image: app}]
  dnsConfig: {searches: [a, b, c, d, e, f, g]}
---
apiVersion: v1
kind: Pod
metadata: {name: affinity-value}
spec:
  containers: [{name: app, image: app}]
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: selector-value}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, selector: {matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: selector-value}
spec: {podSelector: {matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: selector-value}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None, objectSelector: {matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: selector-value}
spec: {selector: {matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: selector-value}
aggregationRule: {clusterRoleSelectors: [{matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}]}
