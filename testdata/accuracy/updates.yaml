# Pairs of an object and its next revision, on which releases or ways differ. Disks are in disk-crd.yaml.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: history-limit}
spec:
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: app}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: history-limit}
spec:
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: app}
  revisionHistoryLimit: 3
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: changes-service}
spec:
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: app}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: changes-service}
spec:
  serviceName: other
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: app}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: attaches-more}
spec:
  drivers: [{name: disk.example.com, nodeID: one, allocatable: {count: 8}}]
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: attaches-more}
spec:
  drivers: [{name: disk.example.com, nodeID: one, allocatable: {count: 9}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended-moves}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: app}
  suspend: true
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended-moves}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: app}
      nodeSelector: {disk: fast}
  suspend: true
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended-grows}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: app}
  suspend: true
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended-grows}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1}
  suspend: true
---
apiVersion: batch/v1
kind: Job
metadata: {name: elastic}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: app}
  completionMode: Indexed
  completions: 2
  parallelism: 2
---
apiVersion: batch/v1
kind: Job
metadata: {name: elastic}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: app}
  completionMode: Indexed
  completions: 3
  parallelism: 3
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: gains-class}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: gains-class}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
  storageClassName: fast
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shrinks}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shrinks}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: grows-without-class}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
  storageClassName: ''
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: grows-without-class}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 3Gi}
  storageClassName: ''
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: moves}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: zone
          operator: In
          values: [a]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: moves}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: zone
          operator: In
          values: [b]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: leaves-beta-label}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: beta.kubernetes.io/os
          operator: In
          values: [linux]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: leaves-beta-label}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/os
          operator: In
          values: [linux]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: pod-info}
spec: {podInfoOnMount: false}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: pod-info}
spec: {podInfoOnMount: true}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: fs-group}
spec: {fsGroupPolicy: File}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: fs-group}
spec: {fsGroupPolicy: None}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: capacity}
spec: {storageCapacity: false}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: capacity}
spec: {storageCapacity: true}
---
apiVersion: v1
kind: Service
metadata: {name: empty-address}
spec:
  ports:
  - {name: http, port: 80}
  clusterIP: ''
---
apiVersion: v1
kind: Service
metadata: {name: empty-address}
spec:
  ports:
  - {name: http, port: 80}
  clusterIP: ''
  selector: {app: web}
---
apiVersion: v1
kind: Service
metadata: {name: loses-head}
spec:
  ports:
  - {name: http, port: 80}
  clusterIP: None
---
apiVersion: v1
kind: Service
metadata: {name: loses-head}
spec:
  ports:
  - {name: http, port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: leaves-node-port}
spec:
  ports:
  - {name: http, port: 80}
  type: NodePort
---
apiVersion: v1
kind: Service
metadata: {name: leaves-node-port}
spec:
  ports:
  - {name: http, port: 80}
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata: {name: leaves-local-balancer}
spec:
  ports:
  - {name: http, port: 80}
  type: LoadBalancer
  externalTrafficPolicy: Local
---
apiVersion: v1
kind: Service
metadata: {name: leaves-local-balancer}
spec:
  ports:
  - {name: http, port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: leaves-local-policy}
spec:
  ports:
  - {name: http, port: 80}
  type: LoadBalancer
  externalTrafficPolicy: Local
---
apiVersion: v1
kind: Service
metadata: {name: leaves-local-policy}
spec:
  ports:
  - {name: http, port: 80}
  type: LoadBalancer
  externalTrafficPolicy: Cluster
---
apiVersion: v1
kind: Service
metadata: {name: becomes-external}
spec:
  ports:
  - {name: http, port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: becomes-external}
spec:
  ports:
  - {name: http, port: 80}
  type: ExternalName
  externalName: example.com
---
apiVersion: v1
kind: Service
metadata: {name: was-external}
spec:
  ports:
  - {name: http, port: 80}
  type: ExternalName
  externalName: example.com
---
apiVersion: v1
kind: Service
metadata: {name: was-external}
spec:
  ports:
  - {name: http, port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: gains-udp}
spec:
  ports:
  - {name: http, port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: gains-udp}
spec:
  ports:
  - {name: http, port: 80}
  - {name: quic, port: 80, protocol: UDP}
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  containers:
  - {name: app, image: app}
  schedulingGates:
  - {name: wait}
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  containers:
  - {name: app, image: app}
  schedulingGates:
  - {name: wait}
  nodeSelector: {disk: fast}
---
apiVersion: v1
kind: Pod
metadata: {name: tolerates}
spec:
  containers:
  - {name: app, image: app}
  tolerations:
  - {key: a, operator: Exists}
---
apiVersion: v1
kind: Pod
metadata: {name: tolerates}
spec:
  containers:
  - {name: app, image: 'app:2'}
  tolerations:
  - {key: a, operator: Exists}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: drops.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Drop, plural: drops}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: drops.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Drop, plural: drops}
  versions:
  - name: v2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widens.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widen, plural: widens}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widens.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widen, plural: widens}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
---
apiVersion: batch/v1
kind: Job
metadata: {name: selector-no-longer-manual}
spec:
  manualSelector: true
  selector:
    matchLabels: {app: report}
  template:
    metadata:
      labels: {app: report}
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: app}
---
apiVersion: batch/v1
kind: Job
metadata: {name: selector-no-longer-manual}
spec:
  manualSelector: false
  selector:
    matchLabels: {app: report}
  template:
    metadata:
      labels: {app: report}
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: app}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: moves}
spec: {zone: a, size: 2}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: moves}
spec: {zone: b, size: 2}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: grows}
spec: {zone: a, size: 2}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: grows}
spec: {zone: a, size: 3}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: shrinks}
spec: {zone: a, size: 2}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: shrinks}
spec: {zone: a, size: 1}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: nulls}
spec: {zone: a, size: 2, tier: hot}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: nulls}
spec: {zone: a, size: 2, tier: null}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: gains-null}
spec: {zone: a, size: 2}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: gains-null}
spec: {zone: a, size: 2, tier: null}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: keeps-old-value}
spec: {zone: a, size: 2, tier: lukewarm}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: keeps-old-value}
spec: {zone: a, size: 3, tier: lukewarm}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: loses-last-field}
spec: {tier: hot}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: loses-last-field}
spec: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: min-ready}
spec:
  minReadySeconds: 3
  serviceName: web
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: min-ready}
spec:
  minReadySeconds: 4
  serviceName: web
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: managed}
spec:
  managedBy: example.com/queue
  activeDeadlineSeconds: 3
  template: {spec: {restartPolicy: Never, containers: [{name: web, image: web}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: managed}
spec:
  managedBy: example.com/queue
  activeDeadlineSeconds: 4
  template: {spec: {restartPolicy: Never, containers: [{name: web, image: web}]}}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: has-new-bad-value}
spec: {zone: a, size: 2, tier: lukewarm}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: has-new-bad-value}
spec: {zone: a, size: 2, tier: tepid}
