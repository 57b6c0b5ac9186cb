# Objects that Kubernetes 1.31 treats differently from 1.30.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: colours.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Colour, plural: colours}
  versions:
    - name: v1
      served: true
      storage: true
      selectableFields: [{jsonPath: .spec}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string}
---
apiVersion: batch/v1
kind: Job
metadata: {name: success-policy}
spec:
  completionMode: Indexed
  completions: 2
  successPolicy: {rules: [{succeededCount: 1}]}
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: success-policy}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {completionMode: Indexed, completions: 2, successPolicy: {rules: [{succeededCount: 1}]}, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: affinity-keys}
spec:
  containers: [{name: app, image: app}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: app}}, matchLabelKeys: [revision], mismatchLabelKeys: [tenant]}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: recursive-read-only}
spec:
  containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data, readOnly: true, recursiveReadOnly: Enabled}]}]
  volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: prefer-close}
spec: {trafficDistribution: PreferClose, ports: [{port: 80}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: attributes-class-name}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
  volumeAttributesClassName: Not_A_Name
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: attributes-class-without-csi}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}, volumeAttributesClassName: fast}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: list}
revision: 1
data: [1]
