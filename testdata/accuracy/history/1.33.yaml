# Objects that Kubernetes 1.33 treats differently from 1.32.
apiVersion: v1
kind: Pod
metadata: {name: resize}
spec:
  containers: [{name: app, image: app, resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: proc-mount}
spec:
  containers: [{name: app, image: app, securityContext: {procMount: Unmasked}}]
  hostUsers: false
---
apiVersion: v1
kind: Pod
metadata: {name: selinux-policy}
spec:
  containers: [{name: app, image: app}]
  securityContext: {seLinuxChangePolicy: Recursive}
---
apiVersion: v1
kind: Pod
metadata: {name: groups-policy}
spec:
  containers: [{name: app, image: app}]
  securityContext: {supplementalGroupsPolicy: Strict}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: attributes-class}
spec: {hard: {requests.storage: 1Gi}, scopeSelector: {matchExpressions: [{scopeName: VolumeAttributesClass, operator: In, values: [fast]}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: zero-sleep}
spec:
  containers: [{name: app, image: app, lifecycle: {preStop: {sleep: {seconds: 0}}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: underscore-in-search}
spec:
  containers: [{name: app, image: app}]
  dnsConfig: {searches: [_tcp.example.com]}
---
apiVersion: v1
kind: Service
metadata: {name: kubelet-port}
spec: {type: LoadBalancer, ports: [{port: 10250}]}
---
apiVersion: v1
kind: Pod
metadata: {name: node-value}
spec:
  containers: [{name: app, image: app}]
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}]}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: node-value}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: service-name}
spec:
  serviceName: Not_A_Name
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: long-form}
addressType: IPv6
endpoints: [{addresses: ["2001:db8:0:0::1"]}]
