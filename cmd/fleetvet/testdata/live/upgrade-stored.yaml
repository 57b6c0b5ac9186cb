# What a cluster on 1.21 holds. A workload's pods have its name as the label app.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Namespace
metadata:
  name: locked
  labels: {pod-security.kubernetes.io/enforce: baseline}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sound, namespace: shop}
spec:
  selector: {matchLabels: {app: sound}}
  template:
    metadata: {labels: {app: sound}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux}
      containers: [{name: web, image: web}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: seccomp, namespace: shop}
spec:
  selector: {matchLabels: {app: seccomp}}
  template:
    metadata:
      labels: {app: seccomp}
      annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}
    spec:
      containers: [{name: web, image: web}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: host, namespace: locked}
spec:
  selector: {matchLabels: {app: host}}
  template:
    metadata: {labels: {app: host}}
    spec:
      hostPID: true
      containers: [{name: agent, image: agent}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: affinity, namespace: shop}
spec:
  serviceName: db
  selector: {matchLabels: {app: affinity}}
  template:
    metadata: {labels: {app: affinity}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchExpressions: [{key: app, operator: In, values: ["not valid!"]}]}
      containers: [{name: db, image: db}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db.v1, namespace: shop}
spec:
  serviceName: db
  selector: {matchLabels: {app: db.v1}}
  template:
    metadata: {labels: {app: db.v1}}
    spec:
      containers: [{name: db, image: db}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sysctl, namespace: shop}
spec:
  selector: {matchLabels: {app: sysctl}}
  template:
    metadata: {labels: {app: sysctl}}
    spec:
      hostNetwork: true
      securityContext: {sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]}
      containers: [{name: web, image: web}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread, namespace: shop}
spec:
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: "not valid!"}}}
      containers: [{name: web, image: web}]
---
apiVersion: v1
kind: Service
metadata:
  name: hints
  namespace: shop
  annotations: {service.kubernetes.io/topology-aware-hints: auto, service.kubernetes.io/topology-mode: disabled}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: selector, namespace: shop}
spec:
  podSelector: {matchExpressions: [{key: app, operator: In, values: ["not valid!"]}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: cidr, namespace: shop}
spec:
  podSelector: {}
  ingress: [{from: [{ipBlock: {cidr: 10.1.2.3/8}}]}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: no-group, namespace: shop}
spec: {maxReplicas: 3, scaleTargetRef: {kind: Deployment, name: sound}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: media}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], glusterfs: {endpoints: gluster, path: media}}
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata: {name: open}
spec: {seLinux: {rule: RunAsAny}, runAsUser: {rule: RunAsAny}, fsGroup: {rule: RunAsAny}, supplementalGroups: {rule: RunAsAny}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: old-rules}
webhooks:
  - name: refuse.example.com
    # The API server itself, which gives no review. So whatever reaches the webhook is refused.
    clientConfig: {url: $SERVER/refuse}
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1beta1], operations: [CREATE], resources: [ingresses]}]
