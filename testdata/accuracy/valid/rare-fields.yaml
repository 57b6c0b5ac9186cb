# Fields that few manifests set.
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: hooks}
spec:
  selector: {matchLabels: {app: hooks}}
  template:
    metadata: {labels: {app: hooks}}
    spec:
      hostIPC: true
      runtimeClassName: sandbox
      preemptionPolicy: Never
      overhead: {cpu: 100m}
      setHostnameAsFQDN: true
      affinity:
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, podAffinityTerm: {topologyKey: zone, namespaces: [shop], labelSelector: {matchLabels: {app: cache}}}}
      initContainers:
        - name: setup
          image: setup
          ports: [{containerPort: 81}]
          resources: {limits: {cpu: 1}}
          securityContext: {capabilities: {add: [NET_ADMIN]}, seLinuxOptions: {level: s0}}
      containers:
        - name: app
          image: app
          terminationMessagePath: /tmp/why
          lifecycle: {postStart: {httpGet: {host: localhost, port: 80, path: /start}}, preStop: {exec: {command: [stop]}}}
          livenessProbe: {tcpSocket: {port: 80}, failureThreshold: 2, initialDelaySeconds: 5, timeoutSeconds: 2}
          readinessProbe: {httpGet: {port: 80}, successThreshold: 2, periodSeconds: 5}
          startupProbe: {exec: {command: [started]}, successThreshold: 1}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: one-map}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [settings], verbs: [get]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: peers}
spec:
  podSelector: {matchExpressions: [{key: app, operator: Exists}]}
  ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/28]}}, {podSelector: {matchLabels: {app: web}}}]}]
  egress: [{to: [{namespaceSelector: {matchLabels: {team: shop}}, podSelector: {matchLabels: {app: db}}}]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: bucket}
spec:
  defaultBackend: {service: {name: web, port: {name: http}}}
  rules: [{http: {paths: [{path: /files, pathType: Prefix, backend: {resource: {apiGroup: example.com, kind: Bucket, name: files}}}]}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: by-container}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 3
  metrics: [{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 70}}}]
  behavior: {scaleUp: {selectPolicy: Min, stabilizationWindowSeconds: 60, tolerance: 50m}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: unhealthy}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: Event
metadata: {name: pulled}
involvedObject: {apiVersion: v1, kind: Pod, namespace: default, name: web}
source: {component: kubelet}
reason: Pulled
message: The image is there
count: 2
firstTimestamp: "2020-01-02T03:04:05Z"
---
apiVersion: v1
kind: Node
metadata: {name: cordoned}
spec: {providerID: "example://node", unschedulable: true, taints: [{key: drained, effect: NoExecute, timeAdded: "2020-01-02T03:04:05Z"}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: rare.example.com}
spec: {podInfoOnMount: true, storageCapacity: true, seLinuxMount: true, nodeAllocatableUpdatePeriodSeconds: 60}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: inline}
spec:
  attacher: disk.example.com
  nodeName: node-1
  source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: disk.example.com, volumeHandle: disk}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: one-user}
spec:
  priorityLevelConfiguration: {name: global-default}
  rules: [{subjects: [{kind: User, user: {name: robot}}], resourceRules: [{verbs: [list], apiGroups: [""], resources: [nodes], clusterScope: true}]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: defaults}
spec:
  policyName: defaults
  paramRef: {selector: {matchLabels: {app: web}}, parameterNotFoundAction: Deny}
  matchResources:
    matchPolicy: Exact
    objectSelector: {matchLabels: {app: web}}
    excludeResourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE], scope: Namespaced}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: crates.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Crate, listKind: CrateList, plural: crates}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: shop, name: convert, path: /convert, port: 8443}}}
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: true
      deprecationWarning: use boxes
      additionalPrinterColumns: [{name: Size, type: integer, format: int32, priority: 1, jsonPath: .size}]
      selectableFields: [{jsonPath: .size}]
      schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: pair}
spec:
  devices:
    requests:
      - name: first
        exactly: {deviceClassName: gpu, selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]}
      - name: second
        firstAvailable: [{name: large, deviceClassName: gpu, allocationMode: ExactCount, count: 2}]
    constraints: [{requests: [first, second], matchAttribute: gpu.example.com/socket}]
    config: [{requests: [second/large], opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: shares}
spec:
  devices:
    requests:
      - name: first
        exactly:
          deviceClassName: nic
          capacity: {requests: {nic.example.com/bandwidth: 1G}}
          tolerations: [{key: worn, operator: Equal, value: slightly, effect: NoExecute, tolerationSeconds: 60}]
    constraints: [{distinctAttribute: nic.example.com/port}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: parts}
spec:
  driver: gpu.example.com
  pool: {name: rack, generation: 1, resourceSliceCount: 2}
  perDeviceNodeSelection: true
  devices:
    - name: half
      nodeName: node-1
      bindsToNode: true
      bindingConditions: [Attached]
      bindingFailureConditions: [Failed]
      consumesCounters: [{counterSet: card, counters: {memory: {value: 8Gi}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: counters}
spec:
  driver: gpu.example.com
  pool: {name: rack, generation: 1, resourceSliceCount: 2}
  allNodes: true
  sharedCounters: [{name: card, counters: {memory: {value: 16Gi}}}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: extended}
spec: {extendedResourceName: example.com/gpu}
