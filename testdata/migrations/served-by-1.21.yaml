# One object or more for each removed apiVersion that Kubernetes 1.21 serves.
apiVersion: extensions/v1beta1
kind: Ingress
metadata:
  name: extensions
spec:
  backend: # for unknown hosts
    serviceName: fallback
    servicePort: 8080
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /api # the mobile app's too
        backend:
          serviceName: "api" # in this namespace
          servicePort: http
      - backend: {serviceName: web, servicePort: 80}
      - path: /exact
        pathType: Exact
        backend:
          resource: {apiGroup: storage.example.com, kind: Bucket, name: assets}
---
{"apiVersion": "networking.k8s.io/v1beta1", "kind": "Ingress", "metadata": {"name": "networking"},
 "spec": {"rules": [{"http": {"paths": [{"path": "/", "backend": {"serviceName": "web", "servicePort": 80}}]}}]}}
---
apiVersion: networking.k8s.io/v1beta1
kind: IngressClass
metadata: {name: public}
spec: {controller: example.com/ingress}
---
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "0 2 * * *"
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: job, image: busybox}]}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: RoleBinding
metadata: {name: reader}
roleRef: {kind: Role, name: reader}
subjects: [{kind: User, name: reader}]
---
apiVersion: rbac.authorization.k8s.io/v1alpha1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {kind: ClusterRole, name: reader}
subjects:
  - apiVersion: rbac.authorization.k8s.io/v1alpha1
    kind: User
    name: "*"
  - {kind: ServiceAccount, apiVersion: v1, name: reader, namespace: default}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: images}
webhooks:
  - name: images.example.com
    sideEffects: None
    clientConfig:
      service: {name: images, namespace: default}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingWebhookConfiguration
metadata: {name: mesh}
webhooks:
  - name: mesh.example.com
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    clientConfig:
      service: {name: mesh, namespace: default}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  names: {kind: Pool, plural: pools}
  preserveUnknownFields: false
  version: v1
  versions:
    - name: v1
      served: true
      storage: true
    - name: v1beta1
      served: true
      storage: false
  subresources:
    status: {}
  additionalPrinterColumns:
    - JSONPath: .spec.size
      name: Size
      type: integer
  conversion:
    strategy: Webhook
    webhookClientConfig:
      service: {name: convert, namespace: default}
  validation:
    openAPIV3Schema:
      type: object
      description: |
        A pool of workers.

        # Not a comment.
      properties:
        spec:
          type: object
          properties:
            # Workers, not nodes.
            size: {type: integer}
---
apiVersion: apiregistration.k8s.io/v1beta1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 100}
---
apiVersion: certificates.k8s.io/v1beta1
kind: CertificateSigningRequest
metadata: {name: reader}
spec:
  signerName: example.com/signer
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIS01ITUNBUUF3RVRFUE1BMEdBMVVFQXd3R2NtVmhaR1Z5TUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowRApBUWNEUWdBRUtBTFpjVHFvSnBsR28zdWhVM1g1WmV1OEN5YWx1Q3NKLzdFa0VMWFAzZU1jQjVBVFFKSzNuNG9lCjFoVzhQOEZhUWlIRjRDMS9UMnI1MHdyb09vVWVENkFBTUFvR0NDcUdTTTQ5QkFNQ0EwY0FNRVFDSUZaQWV2djgKTDU0aFBSamk0SStGN3hNSUZ0QWxkbFVNcmpOVGo3TlQ3bzdoQWlCTFU5cmUycGpUakdqMHVsYWttQ1BZMVhQQwpVdTFKY1NlOVdrOVY3MGNFWlE9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
---
apiVersion: coordination.k8s.io/v1beta1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: web-0}
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata: {name: mainframe}
addressType: IPv4
endpoints:
  - addresses: [192.0.2.10]
    nodeName: node-1
    topology:
      kubernetes.io/hostname: node-1
      topology.kubernetes.io/zone: eu-west-a
---
apiVersion: events.k8s.io/v1beta1
kind: Event
metadata: {name: started}
eventTime: "2021-01-01T00:00:00.000000Z"
regarding: {kind: Pod, namespace: default, name: web}
reportingController: example.com/controller
reportingInstance: one
action: Start
reason: Started
type: Normal
---
apiVersion: node.k8s.io/v1beta1
kind: RuntimeClass
metadata: {name: gvisor}
handler: runsc
---
apiVersion: node.k8s.io/v1alpha1
kind: RuntimeClass
metadata: {name: kata}
spec:
  runtimeHandler: kata
  scheduling:
    nodeSelector: {runtime: kata}
---
apiVersion: scheduling.k8s.io/v1beta1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: storage.k8s.io/v1beta1
kind: StorageClass
metadata: {name: fast}
provisioner: block.example.com
---
apiVersion: storage.k8s.io/v1beta1
kind: CSIDriver
metadata: {name: block.example.com}
spec: {}
---
apiVersion: storage.k8s.io/v1beta1
kind: CSINode
metadata: {name: node-1}
spec: {drivers: [{name: block.example.com, nodeID: node-1}]}
---
apiVersion: storage.k8s.io/v1beta1
kind: VolumeAttachment
metadata: {name: data}
spec: {attacher: block.example.com, nodeName: node-1, source: {persistentVolumeName: data}}
