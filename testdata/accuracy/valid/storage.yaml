apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Delete
  storageClassName: fast
  volumeMode: Block
  csi: {driver: disk.example.com, volumeHandle: one, controllerExpandSecretRef: {name: disk, namespace: disk}, nodeStageSecretRef: {name: disk, namespace: disk}}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [east]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: fast
  resources: {requests: {storage: 1Gi}}
  selector: {matchExpressions: [{key: tier, operator: In, values: [gold]}]}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: since-1-29}
spec:
  accessModes: [ReadWriteOncePod]
  volumeAttributesClassName: gold
  resources: {requests: {storage: 1Gi}}
  dataSourceRef: {apiGroup: example.com, kind: Backup, name: monday}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disk.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [east]}]}]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.example.com}
spec: {attachRequired: false, fsGroupPolicy: File, volumeLifecycleModes: [Persistent], tokenRequests: [{audience: vault, expirationSeconds: 3600}]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: one}
spec: {drivers: [{name: disk.example.com, nodeID: node-one-of-many, topologyKeys: [example.com/zone], allocatable: {count: 8}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: east}
storageClassName: fast
capacity: 1Ti
nodeTopology: {matchLabels: {zone: east}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: disk}
spec: {attacher: disk.example.com, nodeName: one, source: {persistentVolumeName: disk}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: gold}
driverName: disk.example.com
parameters: {iops: "500"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec:
  selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  metadata: {labels: {app: app}}
  spec:
    devices:
      requests:
        - {name: main, exactly: {deviceClassName: gpu, allocationMode: ExactCount, count: 2, tolerations: [{key: hot, operator: Equal, value: very, effect: NoSchedule}]}}
        - {name: spare, firstAvailable: [{name: large, deviceClassName: gpu, capacity: {requests: {memory: 1Gi}}}]}
      constraints: [{requests: [main, spare/large], matchAttribute: example.com/card}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: one}
spec:
  driver: gpu.example.com
  pool: {name: one, generation: 1, resourceSliceCount: 1}
  nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [one]}]}]}
  devices: [{name: gpu, attributes: {model: {string: large}, firmware: {version: 1.2.3}}, capacity: {memory: {value: 16Gi}}, taints: [{key: hot, effect: NoSchedule}]}]
