apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.25}}
spec: {finalizers: [example.com/cleanup]}
---
apiVersion: v1
kind: Node
metadata: {name: one}
spec: {podCIDR: 10.244.0.0/24, podCIDRs: [10.244.0.0/24], taints: [{key: spot, value: "true", effect: NoSchedule}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
immutable: true
data: {app.conf: fast}
binaryData: {logo.png: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: "{}"}
data: {note: AAEC}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: high}
spec:
  hard: {pods: "10", requests.cpu: "4", limits.memory: 8Gi}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec:
  limits:
    - {type: Container, min: {cpu: 10m}, max: {cpu: "2"}, default: {cpu: 500m}, defaultRequest: {cpu: 250m}, maxLimitRequestRatio: {cpu: "4"}}
    - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: web.1}
eventTime: "2024-01-02T03:04:05.000000Z"
regarding: {kind: Pod, namespace: default, name: web}
reportingController: example.com/agent
reportingInstance: one
action: Pull
reason: Pulled
type: Normal
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: one, leaseDurationSeconds: 15, leaseTransitions: 2, renewTime: "2024-01-02T03:04:05.000000Z"}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {memory: 64Mi}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "example:reader"}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {example.com/reader: "true"}}]}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}, {nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: readers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}, {apiGroup: rbac.authorization.k8s.io, kind: Group, name: readers}]
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: client}
spec:
  signerName: example.com/ca
  usages: [client auth]
  expirationSeconds: 3600
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlITU1IUUNBUUF3RWpFUU1BNEdBMVVFQXd3SFpYaGhiWEJzWlRCWk1CTUdCeXFHU000OUFnRUdDQ3FHU000OQpBd0VIQTBJQUJJaUZHd3lMS0Q3NHJpaCs5WmJBcXNzY3Z5eXQyQmZUUHowUWJyUWRJWDE2eW5CVGpSZW5lcEhvCmFWRWcvM3l4OW9NenZlUTFQajV0ZW0xNzUwSGl1NmlnQURBS0JnZ3Foa2pPUFFRREFnTklBREJGQWlFQXdhZnYKVk9Ra2oyUmVBQVFVeUVoU25XRkFkM1VOT3Z0cDBIbVpNSHk5elZ3Q0lEVS9neTFOZzJTTk5GRlJMd2xMS0NvcQpoVnZzTStzNmxJY1NmT3B5Vld0bAotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10, insecureSkipTLSVerify: true, service: {namespace: metrics, name: metrics, port: 443}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: mesh}
webhooks:
  - name: mesh.example.com
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    clientConfig: {service: {namespace: mesh, name: mesh, path: /inject, port: 443}}
    namespaceSelector: {matchExpressions: [{key: mesh, operator: In, values: [joined]}]}
    rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments], scope: Namespaced}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments], resourceNames: [web]}]}
  matchConditions: [{name: people, expression: "!request.userInfo.username.startsWith('system:')"}]
  variables: [{name: replicas, expression: object.spec.replicas}]
  validations: [{expression: variables.replicas <= 5, reason: Invalid, message: too many, messageExpression: "'too many: ' + string(variables.replicas)"}]
  auditAnnotations: [{key: replicas, valueExpression: string(variables.replicas)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec: {policyName: replicas, validationActions: [Warn, Audit], paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Deny}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: label}
spec:
  reinvocationPolicy: Never
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/labels/seen', value: 'yes'}]"}}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: readers}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: readers}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: shop, name: web}}]
      resourceRules: [{apiGroups: [""], resources: [pods], verbs: [list], namespaces: [shop]}]
      nonResourceRules: [{nonResourceURLs: [/healthz], verbs: [get]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: readers}
spec: {type: Limited, limited: {nominalConcurrencyShares: 10, lendablePercent: 50, limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}}}
