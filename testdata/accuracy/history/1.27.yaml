# Objects that Kubernetes 1.27 treats differently from 1.26.
apiVersion: v1
kind: PersistentVolume
metadata: {name: expand-secret}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one, nodeExpandSecretRef: {name: disk, namespace: disk}}
---
apiVersion: v1
kind: Pod
metadata: {name: spread-keys}
spec:
  containers: [{name: app, image: app}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app}}, matchLabelKeys: [revision]}]
---
apiVersion: v1
kind: Pod
metadata: {name: min-domains}
spec:
  containers: [{name: app, image: app}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app}}, minDomains: 2}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: unhealthy-pods}
spec: {unhealthyPodEvictionPolicy: AlwaysAllow}
---
apiVersion: v1
kind: Pod
metadata: {name: scheduling-gate}
spec:
  containers: [{name: app, image: app}]
  schedulingGates: [{name: example.com/quota}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: claim-retention}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ordinals}
spec:
  ordinals: {start: 1}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: container-metric}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
  maxReplicas: 3
  metrics: [{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 70}}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: one-pod}
spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: one-pod}
spec:
  accessModes: [ReadWriteOncePod]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: class-twice, annotations: {kubernetes.io/ingress.class: edge}}
spec: {ingressClassName: edge, defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: dotted-secret}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: one, nodePublishSecretRef: {name: disk.example.com, namespace: disk}}
---
apiVersion: v1
kind: Pod
metadata: {name: spread-value}
spec:
  containers: [{name: app, image: app}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchExpressions: [{key: tier, operator: In, values: ["a b"]}]}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: dotted.name}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Service
metadata: {name: topology-modes, annotations: {service.kubernetes.io/topology-mode: Auto, service.kubernetes.io/topology-aware-hints: Disabled}}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: topology-hints, annotations: {service.kubernetes.io/topology-aware-hints: Auto}}
spec: {ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: fqdn}
addressType: FQDN
endpoints: [{addresses: ["db.example.com"]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: seccomp-annotation}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}, annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: labels}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: stray-container-metric}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
  maxReplicas: 3
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
      containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: other-name}
spec:
  template: {metadata: {labels: {batch.kubernetes.io/job-name: other}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: other-uid}
spec:
  template: {metadata: {labels: {batch.kubernetes.io/controller-uid: other}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: zone-as-path}
spec:
  schedule: "@daily"
  timeZone: ./UTC
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: zone-as-folder}
spec:
  schedule: "@daily"
  timeZone: UTC/
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: path-to-no-zone}
spec:
  schedule: "@daily"
  timeZone: ./Nowhere
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
