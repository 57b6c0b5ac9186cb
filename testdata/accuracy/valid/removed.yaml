# Versions that only older releases serve.
apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: shop}
spec:
  backend: {serviceName: web, servicePort: 80}
  tls: [{hosts: [shop.example.com], secretName: shop}]
  rules: [{host: shop.example.com, http: {paths: [{path: /api, backend: {serviceName: api, servicePort: http}}]}}]
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: shop}
spec:
  rules: [{host: "*.example.com", http: {paths: [{path: /api, pathType: Prefix, backend: {serviceName: api, servicePort: 80}}]}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: images}
webhooks:
  - name: images.example.com
    sideEffects: Some
    admissionReviewVersions: [v1beta1]
    clientConfig: {url: "https://images.example.com/check"}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: jobs.old.example.com}
spec:
  group: old.example.com
  scope: Namespaced
  names: {kind: OldJob, plural: jobs}
  versions: [{name: v1, served: true, storage: true}]
  subresources: {status: {}}
  additionalPrinterColumns: [{name: Size, type: integer, JSONPath: .spec.size}]
  validation: {openAPIV3Schema: {properties: {spec: {required: [size], properties: {size: {type: integer, minimum: 1}}}}}}
---
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "@daily"
  concurrencyPolicy: Replace
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}}}
---
apiVersion: autoscaling/v2beta2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 9
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
  behavior: {scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 30}]}}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: ClusterRoleBinding
metadata: {name: readers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}]
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata: {name: outside}
addressType: IPv4
endpoints: [{addresses: [192.0.2.4], topology: {kubernetes.io/hostname: one, topology.kubernetes.io/zone: east}}]
ports: [{name: sql, port: 5432}]
---
apiVersion: events.k8s.io/v1beta1
kind: Event
metadata: {name: web.1}
eventTime: "2024-01-02T03:04:05.000000Z"
regarding: {kind: Pod, namespace: default, name: web}
reportingController: example.com/agent
reportingInstance: one
action: Pull
reason: Pulled
---
apiVersion: node.k8s.io/v1beta1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
---
apiVersion: storage.k8s.io/v1beta1
kind: VolumeAttachment
metadata: {name: disk}
spec: {attacher: disk.example.com, nodeName: one, source: {persistentVolumeName: disk}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta1
kind: PriorityLevelConfiguration
metadata: {name: readers}
spec: {type: Limited, limited: {assuredConcurrencyShares: 10, limitResponse: {type: Reject}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta2
kind: FlowSchema
metadata: {name: readers}
spec:
  priorityLevelConfiguration: {name: readers}
  rules: [{subjects: [{kind: Group, group: {name: readers}}], nonResourceRules: [{nonResourceURLs: [/healthz], verbs: [get]}]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
kind: PriorityLevelConfiguration
metadata: {name: readers}
spec: {type: Limited, limited: {nominalConcurrencyShares: 10, borrowingLimitPercent: 20, limitResponse: {type: Reject}}}
