# Objects that Kubernetes 1.21 treats differently from 1.20.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: token-requests}
spec: {tokenRequests: [{audience: vault}], requiresRepublish: true}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: capacity}
spec: {storageCapacity: true}
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata: {name: node-name}
addressType: IPv4
endpoints: [{addresses: ["10.0.0.1"], nodeName: one}]
---
apiVersion: v1
kind: Service
metadata: {name: dual-stack}
spec: {ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4], ports: [{port: 80}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: ttl}
spec:
  ttlSecondsAfterFinished: 60
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: ttl}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {ttlSecondsAfterFinished: 60, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: ephemeral-volume}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: part-of-a-huge-page}
spec:
  containers: [{name: app, image: app, resources: {limits: {cpu: 1, hugepages-2Mi: 3Mi}}}]
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata: {name: loopback}
addressType: IPv4
endpoints: [{addresses: ["127.0.0.1"]}]
---
apiVersion: v1
kind: Namespace
metadata: {name: name-label}
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata: {name: zone}
addressType: IPv4
endpoints: [{addresses: ["10.0.0.1"], topology: {topology.kubernetes.io/zone: not a label}}]
---
apiVersion: v1
kind: Service
metadata: {name: second-address}
spec: {clusterIP: None, clusterIPs: [None, unread], selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Node
metadata: {name: second-range}
spec: {podCIDR: 10.0.0.0/24, podCIDRs: [10.0.0.0/24, 10.0.1.0/24]}
