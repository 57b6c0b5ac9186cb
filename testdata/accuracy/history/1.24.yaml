# Objects that Kubernetes 1.24 treats differently from 1.23.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-source-ref}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: {apiGroup: example.com, kind: Backup, name: monday}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: clone}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSource: {kind: PersistentVolumeClaim, name: original}}
---
apiVersion: v1
kind: Pod
metadata: {name: os}
spec:
  containers: [{name: app, image: app}]
  os: {name: linux}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: hints}
addressType: IPv4
endpoints: [{addresses: ["10.0.0.1"], hints: {forZones: [{name: a}]}}]
---
apiVersion: v1
kind: Service
metadata: {name: mixed-protocols}
spec: {type: LoadBalancer, ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}
