apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  minReadySeconds: 5
  progressDeadlineSeconds: 60
  revisionHistoryLimit: 2
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [front]}]}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {container.apparmor.security.beta.kubernetes.io/web: runtime/default}}
    spec:
      containers: [{name: web, image: web, env: [{name: MODE, value: fast}]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {example.com/backup: daily}}
    spec:
      restartPolicy: Always
      containers:
        - {name: db, image: db, ports: [{containerPort: 5432}], volumeMounts: [{name: data, mountPath: /data}, {name: config, mountPath: /config}]}
      volumes: [{name: config, configMap: {name: db}}]
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], volumeMode: Filesystem, resources: {requests: {storage: 10Gi}}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: since-1-26}
spec:
  minReadySeconds: 10
  ordinals: {start: 1}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  updateStrategy: {rollingUpdate: {maxUnavailable: 50%}}
  selector: {matchLabels: {app: queue}}
  template: {metadata: {labels: {app: queue}}, spec: {containers: [{name: queue, image: queue}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {hostNetwork: true, hostPID: true, containers: [{name: agent, image: agent, ports: [{containerPort: 9100}, {containerPort: 53, hostPort: 53, protocol: UDP}]}]}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: legacy}
spec:
  replicas: 2
  minReadySeconds: 1
  selector: {app: legacy}
  template: {metadata: {labels: {app: legacy}}, spec: {containers: [{name: legacy, image: legacy}]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: worker}
template: {metadata: {labels: {app: worker}}, spec: {containers: [{name: worker, image: worker}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual}
spec:
  manualSelector: true
  selector: {matchLabels: {job: manual}}
  parallelism: 2
  completions: 4
  backoffLimit: 3
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 60
  template: {metadata: {labels: {job: manual}}, spec: {restartPolicy: OnFailure, containers: [{name: work, image: work}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: since-1-25}
spec:
  completionMode: Indexed
  completions: 4
  suspend: true
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {containerName: work, operator: In, values: [1, 42]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: since-1-30}
spec:
  completionMode: Indexed
  completions: 8
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  podReplacementPolicy: Failed
  managedBy: example.com/queue
  successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
  template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 15 2 * * 1-5
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  jobTemplate:
    metadata: {labels: {job: nightly}}
    spec:
      completionMode: Indexed
      completions: 2
      template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: simple}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 5, targetCPUUtilizationPercentage: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 9
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1k}}}
    - {type: Object, object: {describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: web}, metric: {name: hits}, target: {type: Value, value: "10"}}}
    - {type: External, external: {metric: {name: queue, selector: {matchLabels: {queue: jobs}}}, target: {type: Value, value: "30"}}}
  behavior: {scaleDown: {stabilizationWindowSeconds: 300, selectPolicy: Min, policies: [{type: Percent, value: 10, periodSeconds: 60}]}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 50%, selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [test]}]}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: db-1}
revision: 1
data: {spec: {replicas: 1}}
