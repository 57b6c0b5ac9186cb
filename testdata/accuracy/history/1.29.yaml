# Objects that Kubernetes 1.29 treats differently from 1.28.
apiVersion: batch/v1
kind: Job
metadata: {name: fail-index}
spec:
  completionMode: Indexed
  completions: 2
  backoffLimitPerIndex: 1
  podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {operator: In, values: [42]}}]}
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: per-index}
spec:
  completionMode: Indexed
  completions: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 1
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: replacement}
spec:
  podReplacementPolicy: Failed
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: per-index}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {completionMode: Indexed, completions: 2, backoffLimitPerIndex: 1, podReplacementPolicy: Failed, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: sidecar}
spec:
  containers: [{name: app, image: app}]
  initContainers: [{name: proxy, image: proxy, restartPolicy: Always}]
---
apiVersion: v1
kind: Pod
metadata: {name: sidecar-with-probe}
spec:
  containers: [{name: app, image: app}]
  initContainers: [{name: proxy, image: proxy, restartPolicy: Always, startupProbe: {tcpSocket: {port: 80}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: host-ips}
spec:
  containers: [{name: app, image: app, env: [{name: IPS, valueFrom: {fieldRef: {fieldPath: status.hostIPs}}}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: writable-disk}
spec:
  replicas: 2
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
      volumes: [{name: data, gcePersistentDisk: {pdName: data}}]
---
apiVersion: v1
kind: Service
metadata: {name: external-ips-policy}
spec: {externalIPs: [192.0.2.1], externalTrafficPolicy: Local, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: external-ips}
spec: {externalIPs: [192.0.2.1], ports: [{port: 80}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: zone-in-schedule}
spec:
  schedule: CRON_TZ=UTC 0 2 * * *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: source-group}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: {apiGroup: example.com/v1, kind: Backup, name: monday}}
---
apiVersion: v1
kind: Pod
metadata: {name: host-sysctl}
spec:
  containers: [{name: app, image: app}]
  hostNetwork: true
  securityContext: {sysctls: [{name: net.ipv4.ip_forward, value: "1"}]}
