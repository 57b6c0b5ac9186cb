# Objects that Kubernetes 1.34 treats differently from 1.33.
apiVersion: v1
kind: Pod
metadata: {name: claims}
spec:
  containers: [{name: app, image: app, resources: {claims: [{name: gpu}]}}]
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
---
apiVersion: v1
kind: Pod
metadata: {name: pod-resources}
spec:
  containers: [{name: app, image: app}]
  resources: {requests: {cpu: "1"}, limits: {cpu: "1"}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: node-hints}
addressType: IPv4
endpoints: [{addresses: ["10.0.0.1"], hints: {forZones: [{name: a}], forNodes: [{name: one}]}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: attributes-class}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeAttributesClassName: fast}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: attributes-class}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
  volumeAttributesClassName: fast
---
apiVersion: v1
kind: Service
metadata: {name: same-node}
spec: {trafficDistribution: PreferSameNode, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata: {name: init-restart}
spec:
  containers: [{name: app, image: app}]
  initContainers: [{name: setup, image: setup, restartPolicy: Never}]
---
apiVersion: v1
kind: Pod
metadata: {name: container-restart}
spec:
  containers: [{name: app, image: app, restartPolicy: Never}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread-key-twice}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app}}, matchLabelKeys: [app]}]
---
apiVersion: v1
kind: Pod
metadata: {name: spread-merge, labels: {revision: one}}
spec:
  containers: [{name: app, image: app}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app}}, matchLabelKeys: [revision]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: no-such-volume}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: claim-without-size}
spec:
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: always-refused}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
      restartPolicy: Never
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: variable-name}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app, env: [{name: "Logging:Level", value: debug}]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: no-group}
spec:
  scaleTargetRef: {kind: Deployment, name: app}
  maxReplicas: 3
---
apiVersion: v1
kind: Pod
metadata: {name: device-in-user-namespace}
spec:
  containers: [{name: app, image: app, volumeDevices: [{name: data, devicePath: /dev/data}]}]
  hostUsers: false
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: Pod
metadata: {name: attributes-class-name}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeAttributesClassName: Not_A_Name}}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: unreadable-pod-resources}
spec:
  containers: [{name: app, image: app}]
  resources: {limits: {cpu: much}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: condition-without-status}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nicknames.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Nickname, plural: nicknames}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: string, format: k8s-short-name, default: Not_A_Name}
