# Objects that need a feature gate which no release has on yet.
apiVersion: v1
kind: Pod
metadata: {name: file-owner}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, secret: {secretName: data, defaultUser: 1000, items: [{key: a, path: a, user: 1001}]}}]
---
apiVersion: v1
kind: Pod
metadata: {name: stop-signal}
spec:
  containers: [{name: app, image: app, lifecycle: {stopSignal: SIGUSR1}}]
  os: {name: linux}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: coordinated}
spec: {strategy: OldestEmulationVersion, preferredHolder: one}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: other-namespace}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: {kind: PersistentVolumeClaim, name: original, namespace: other}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: derived}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu, derivedAttributes: [{name: example.com/card, expression: "1"}]}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: groups}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu, consumesCounters: [{counterSet: card, counters: {memory: {value: 1Gi}}, compatibilityGroups: [one]}]}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: list-attribute}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu, attributes: {cards: {ints: [1]}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: allocatable}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu, nodeAllocatableResources: {cpu: {mapping: {deviceMultiplier: "1"}}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: skip}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu}]
  skipNodeOperations: [NodePrepareResources]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: partition}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu}]
  partitionTypeAttribute: example.com/type
---
apiVersion: v1
kind: Pod
metadata: {name: directory-mode}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, emptyDir: {mode: 448}}]
---
apiVersion: v1
kind: Pod
metadata: {name: responders}
spec:
  containers: [{name: app, image: app}]
  evictionResponders: [{name: example.com/drain, priority: 1}]
---
apiVersion: v1
kind: Pod
metadata: {name: group}
spec:
  containers: [{name: app, image: app}]
  schedulingGroup: {podGroupName: gang}
---
apiVersion: v1
kind: Pod
metadata: {name: workload}
spec:
  containers: [{name: app, image: app}]
  workloadRef: {name: training, podGroup: gang}
---
apiVersion: v1
kind: Pod
metadata: {name: grpc-tls}
spec:
  containers: [{name: app, image: app, readinessProbe: {grpc: {port: 9090, mode: TLS}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: http2}
spec:
  containers: [{name: app, image: app, readinessProbe: {httpGet: {port: 80, protocol: HTTP2}}, lifecycle: {preStop: {httpGet: {port: 80, protocol: HTTP2}}}}]
---
apiVersion: v1
kind: Node
metadata: {name: preemption}
spec: {podPreemptionPolicy: {disableResizePreemption: [example.com/scaler]}}
---
apiVersion: v1
kind: Service
metadata: {name: topology-keys}
spec: {topologyKeys: ["*"], ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata: {name: bind-options}
spec:
  containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data, bindMountOptions: [noexec]}]}]
  volumes: [{name: data, emptyDir: {}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: gang}
spec:
  scheduling: {schedulingPolicy: {basic: {}}}
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: greater-than}
spec:
  containers: [{name: app, image: app}]
  tolerations: [{key: level, operator: Gt, value: "1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: host-network-in-user-namespace}
spec:
  containers: [{name: app, image: app}]
  hostUsers: false
  hostNetwork: true
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: recreate}
spec:
  updateStrategy: {type: Recreate}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Node
metadata: {name: config-source}
spec: {configSource: {configMap: {namespace: kube-system, name: kubelet, kubeletConfigKey: kubelet}}}
---
apiVersion: v1
kind: Pod
metadata: {name: projected-file-owner}
spec:
  containers: [{name: app, image: app}]
  serviceAccountName: app
  volumes: [{name: data, projected: {sources: [{serviceAccountToken: {path: token, user: 1000}}, {configMap: {name: app, items: [{key: a, path: a, user: 1000}]}}]}}]
