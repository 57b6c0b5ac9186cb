# Objects that Kubernetes 1.22 treats differently from 1.21.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surge}
spec:
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surge-and-unavailable}
spec:
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: terminating}
addressType: IPv4
endpoints: [{addresses: ["10.0.0.1"], conditions: {serving: true, terminating: true}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 2
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: namespaced-parameters}
spec: {controller: example.com/edge, parameters: {kind: Edge, name: edge, scope: Namespace, namespace: edge}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: port-range}
spec: {podSelector: {}, egress: [{ports: [{port: 80, endPort: 90}]}]}
---
apiVersion: v1
kind: Pod
metadata: {name: namespace-selector}
spec:
  containers: [{name: app, image: app}]
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, namespaceSelector: {matchLabels: {team: shop}}, labelSelector: {matchLabels: {app: app}}}]}}
---
apiVersion: v1
kind: Service
metadata: {name: internal-policy}
spec: {internalTrafficPolicy: Local, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: no-node-ports}
spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: class}
spec: {type: LoadBalancer, loadBalancerClass: example.com/edge, ports: [{port: 80}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended}
spec:
  suspend: true
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: indexed-and-suspended}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {suspend: true, completionMode: Indexed, completions: 2, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: cross-namespace-affinity}
spec: {hard: {pods: "1"}, scopes: [CrossNamespacePodAffinity]}
---
apiVersion: v1
kind: Pod
metadata: {name: deletion-cost, annotations: {controller.kubernetes.io/pod-deletion-cost: high}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: secret-name}
spec: {backend: {serviceName: web, servicePort: 80}, tls: [{secretName: Not_A_Name}]}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: wildcard-host}
spec: {rules: [{host: "*.example.com", http: {paths: [{path: relative, backend: {serviceName: web, servicePort: 80}}]}}]}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: side-effects}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: Some}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: same-name}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None}
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None}
---
apiVersion: certificates.k8s.io/v1beta1
kind: CertificateSigningRequest
metadata: {name: usages}
spec:
  signerName: example.com/ca
  usages: [any, any, unheard of]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlITU1IUUNBUUF3RWpFUU1BNEdBMVVFQXd3SFpYaGhiWEJzWlRCWk1CTUdCeXFHU000OUFnRUdDQ3FHU000OQpBd0VIQTBJQUJJaUZHd3lMS0Q3NHJpaCs5WmJBcXNzY3Z5eXQyQmZUUHowUWJyUWRJWDE2eW5CVGpSZW5lcEhvCmFWRWcvM3l4OW9NenZlUTFQajV0ZW0xNzUwSGl1NmlnQURBS0JnZ3Foa2pPUFFRREFnTklBREJGQWlFQXdhZnYKVk9Ra2oyUmVBQVFVeUVoU25XRkFkM1VOT3Z0cDBIbVpNSHk5elZ3Q0lEVS9neTFOZzJTTk5GRlJMd2xMS0NvcQpoVnZzTStzNmxJY1NmT3B5Vld0bAotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
---
apiVersion: certificates.k8s.io/v1beta1
kind: CertificateSigningRequest
metadata: {name: legacy-signer}
spec:
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlITU1IUUNBUUF3RWpFUU1BNEdBMVVFQXd3SFpYaGhiWEJzWlRCWk1CTUdCeXFHU000OUFnRUdDQ3FHU000OQpBd0VIQTBJQUJJaUZHd3lMS0Q3NHJpaCs5WmJBcXNzY3Z5eXQyQmZUUHowUWJyUWRJWDE2eW5CVGpSZW5lcEhvCmFWRWcvM3l4OW9NenZlUTFQajV0ZW0xNzUwSGl1NmlnQURBS0JnZ3Foa2pPUFFRREFnTklBREJGQWlFQXdhZnYKVk9Ra2oyUmVBQVFVeUVoU25XRkFkM1VOT3Z0cDBIbVpNSHk5elZ3Q0lEVS9neTFOZzJTTk5GRlJMd2xMS0NvcQpoVnZzTStzNmxJY1NmT3B5Vld0bAotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: schemalesss.example.com}
spec:
  group: example.com
  version: v1
  names: {kind: Schemaless, plural: schemalesss}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: typelesss.example.com}
spec:
  group: example.com
  version: v1
  names: {kind: Typeless, plural: typelesss}
  validation: {openAPIV3Schema: {properties: {spec: {required: [size]}}}}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: unapproveds.example.k8s.io}
spec:
  group: example.k8s.io
  version: v1
  names: {kind: Unapproved, plural: unapproveds}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: about-a-node}
eventTime: "2024-01-02T03:04:05.000000Z"
regarding: {kind: Node, name: one}
reportingController: example.com/agent
reportingInstance: one
action: Start
reason: Started
type: Normal
---
apiVersion: storage.k8s.io/v1beta1
kind: VolumeAttachment
metadata: {name: attacher}
spec: {attacher: not a name, nodeName: one, source: {persistentVolumeName: disk}}
