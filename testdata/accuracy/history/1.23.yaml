# Objects that Kubernetes 1.23 treats differently from 1.22.
apiVersion: v1
kind: Pod
metadata: {name: ephemeral-container}
spec:
  containers: [{name: app, image: app}]
  ephemeralContainers: [{name: debug, image: debug}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: min-ready}
spec:
  minReadySeconds: 5
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: host-process}
spec:
  containers: [{name: app, image: app}]
  hostNetwork: true
  securityContext: {windowsOptions: {hostProcess: true}}
---
apiVersion: v1
kind: Pod
metadata: {name: ephemeral-device}
spec:
  containers: [{name: app, image: app, volumeDevices: [{name: data, devicePath: /dev/data}]}]
  volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeMode: Block}}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: huge-pages-variable}
spec:
  containers: [{name: app, image: app, env: [{name: PAGES, valueFrom: {resourceFieldRef: {resource: limits.hugepages-2Mi}}}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: huge-pages-file}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: info, downwardAPI: {items: [{path: pages, resourceFieldRef: {containerName: app, resource: limits.hugepages-2Mi}}]}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: security-level, labels: {pod-security.kubernetes.io/enforce: strict}}
