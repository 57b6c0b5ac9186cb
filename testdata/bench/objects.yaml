apiVersion: v1
kind: ConfigMap
metadata:
  name: storefront-config
  namespace: default
  labels:
    app.kubernetes.io/name: storefront
data:
  LOG_LEVEL: info
  CACHE_TTL_SECONDS: "300"
  FEATURE_WISHLIST: "true"
  app.properties: |
    currency=EUR
    search.url=https://search.example.com
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: orders-db-backup
  namespace: default
spec:
  schedule: 30 2 * * *
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 900
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 5
  suspend: false
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: OnFailure
          serviceAccountName: backup
          containers:
            - name: dump
              image: registry.example/ops/pg-backup:16
              command:
                - /bin/sh
                - -c
                - pg_dump --format=custom orders | upload "$BUCKET"
              env:
                - name: BUCKET
                  value: https://backups.example.com/orders
              envFrom:
                - secretRef:
                    name: orders-db
                    optional: false
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-shipper
  namespace: default
spec:
  minReadySeconds: 5
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 10%
  selector:
    matchLabels:
      app: log-shipper
  template:
    metadata:
      labels:
        app: log-shipper
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      containers:
        - name: fluent-bit
          image: registry.example/observability/fluent-bit:3.1.9
          ports:
            - name: http
              containerPort: 2020
              hostPort: 2020
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  apiVersion: v1
                  fieldPath: spec.nodeName
          securityContext:
            runAsUser: 0
            capabilities:
              add:
                - DAC_READ_SEARCH
            seLinuxOptions:
              type: spc_t
          resources:
            limits:
              cpu: 200m
              memory: 128Mi
          volumeMounts:
            - name: varlog
              mountPath: /var/log
              readOnly: true
              mountPropagation: HostToContainer
            - name: state
              mountPath: /state
      volumes:
        - name: varlog
          hostPath:
            path: /var/log
            type: Directory
        - name: state
          hostPath:
            path: /var/lib/fluent-bit
            type: DirectoryOrCreate
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ranking-inference
  namespace: default
  labels:
    app: ranking-inference
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 50%
  selector:
    matchLabels:
      app: ranking-inference
  template:
    metadata:
      labels:
        app: ranking-inference
    spec:
      runtimeClassName: nvidia
      dnsPolicy: ClusterFirst
      dnsConfig:
        options:
          - name: ndots
            value: "2"
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 80
              preference:
                matchExpressions:
                  - key: example.com/gpu-memory
                    operator: Gt
                    values:
                      - "20000"
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 60
      containers:
        - name: server
          image: registry.example/ml/ranking:2024.11
          command:
            - /opt/server/serve
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 4
              memory: 16Gi
              ephemeral-storage: 10Gi
            limits:
              memory: 16Gi
              nvidia.com/gpu: 1
          lifecycle:
            postStart:
              httpGet:
                path: /warmup
                port: 8000
          volumeMounts:
            - name: shm
              mountPath: /dev/shm
            - name: models
              mountPath: /models
      volumes:
        - name: shm
          emptyDir:
            medium: Memory
        - name: models
          nfs:
            server: nfs.example.com
            path: /exports/models
            readOnly: true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments-api
  namespace: default
  labels:
    app: payments-api
    compliance: pci
spec:
  replicas: 3
  selector:
    matchLabels:
      app: payments-api
  template:
    metadata:
      labels:
        app: payments-api
    spec:
      automountServiceAccountToken: false
      priorityClassName: business-critical
      imagePullSecrets:
        - name: registry-pull
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: example.com/pool
                    operator: In
                    values:
                      - pci
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app: payments-api
      tolerations:
        - key: dedicated
          operator: Equal
          value: pci
          effect: NoSchedule
      initContainers:
        - name: migrate
          image: registry.example/payments/migrate:2.8.1
          args:
            - up
            - --lock-timeout=60s
          envFrom:
            - prefix: DB_
              secretRef:
                name: payments-db
      containers:
        - name: api
          image: registry.example/payments/api:2.8.1
          ports:
            - name: grpc
              containerPort: 9090
          env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  containerName: api
                  resource: limits.memory
                  divisor: "1"
          startupProbe:
            tcpSocket:
              port: grpc
            failureThreshold: 30
            periodSeconds: 2
          readinessProbe:
            grpc:
              port: 9090
              service: payments.v1.Payments
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 1Gi
          volumeMounts:
            - name: tls
              mountPath: /etc/payments/tls
              readOnly: true
            - name: identity
              mountPath: /var/run/identity
      volumes:
        - name: tls
          secret:
            secretName: payments-tls
            defaultMode: 288
        - name: identity
          projected:
            sources:
              - serviceAccountToken:
                  audience: vault.example.com
                  expirationSeconds: 3600
                  path: jwt
              - configMap:
                  name: trust-bundle
                  items:
                    - key: ca.crt
                      path: ca.crt
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: default
  labels:
    app.kubernetes.io/name: storefront
    app.kubernetes.io/version: "4.12.0"
  annotations:
    example.com/owner: web-platform
spec:
  replicas: 4
  revisionHistoryLimit: 5
  progressDeadlineSeconds: 420
  minReadySeconds: 10
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: storefront
  template:
    metadata:
      labels:
        app.kubernetes.io/name: storefront
        tier: frontend
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9102"
    spec:
      serviceAccountName: storefront
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: web
          image: registry.example/shop/storefront:4.12.0
          imagePullPolicy: IfNotPresent
          ports:
            - name: http
              containerPort: 8080
              protocol: TCP
            - name: metrics
              containerPort: 9102
          env:
            - name: WORKER_COUNT
              value: "8"
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: COOKIE_KEY
              valueFrom:
                secretKeyRef:
                  name: storefront-keys
                  key: cookie-key
          envFrom:
            - configMapRef:
                name: storefront-config
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              cpu: "1"
              memory: 512Mi
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 5
            successThreshold: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            initialDelaySeconds: 15
            timeoutSeconds: 2
          lifecycle:
            preStop:
              exec:
                command:
                  - /bin/sleep
                  - "10"
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 128Mi
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: storefront
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
  namespace: default
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchExpressions:
      - key: app
        operator: In
        values:
          - wiki
  template:
    metadata:
      labels:
        app: wiki
    spec:
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        fsGroup: 33
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups:
          - 2000
      hostAliases:
        - ip: 192.0.2.25
          hostnames:
            - ldap.corp.example.com
      containers:
        - name: wiki
          image: registry.example/tools/wiki:1.41
          workingDir: /var/www/html
          env:
            - name: SITE_URL
              value: https://wiki.example.com
            - name: SMTP_HOST
              valueFrom:
                configMapKeyRef:
                  name: mail
                  key: smtp.host
                  optional: true
          livenessProbe:
            exec:
              command:
                - php-fpm-healthcheck
            periodSeconds: 30
            successThreshold: 1
          volumeMounts:
            - name: uploads
              mountPath: /var/www/html/images
            - name: settings
              mountPath: /var/www/html/LocalSettings.php
              subPath: LocalSettings.php
        - name: nginx
          image: registry.example/library/nginx:1.27-alpine
          ports:
            - containerPort: 80
          readinessProbe:
            httpGet:
              path: /status
              port: 80
              httpHeaders:
                - name: Host
                  value: wiki.example.com
      volumes:
        - name: uploads
          persistentVolumeClaim:
            claimName: wiki-uploads
        - name: settings
          configMap:
            name: wiki-settings
            items:
              - key: settings.php
                path: LocalSettings.php
                mode: 420
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: storefront
  namespace: default
  annotations:
    nginx.ingress.kubernetes.io/ssl-redirect: "true"
    nginx.ingress.kubernetes.io/proxy-body-size: 8m
spec:
  ingressClassName: public
  tls:
    - hosts:
        - shop.example.com
      secretName: shop-tls
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: storefront
                port:
                  name: http
          - path: /api/checkout
            pathType: Exact
            backend:
              service:
                name: payments-api
                port:
                  number: 8080
---
apiVersion: batch/v1
kind: Job
metadata:
  name: catalog-reindex
  namespace: default
spec:
  completionMode: Indexed
  completions: 12
  parallelism: 4
  backoffLimit: 3
  activeDeadlineSeconds: 7200
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        app: catalog-reindex
    spec:
      restartPolicy: Never
      containers:
        - name: reindex
          image: registry.example/shop/catalog-tools:1.9.3
          args:
            - reindex
            - --shard=$(SHARD)
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests:
              cpu: 750m
              memory: 768Mi
          volumeMounts:
            - name: scratch
              mountPath: /scratch
      volumes:
        - name: scratch
          ephemeral:
            volumeClaimTemplate:
              spec:
                accessModes:
                  - ReadWriteOnce
                resources:
                  requests:
                    storage: 20Gi
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: payments-api
  namespace: default
spec:
  podSelector:
    matchLabels:
      app: payments-api
  policyTypes:
    - Ingress
    - Egress
  ingress:
    - from:
        - podSelector:
            matchLabels:
              tier: frontend
      ports:
        - protocol: TCP
          port: 9090
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
      ports:
        - protocol: UDP
          port: 53
    - to:
        - ipBlock:
            cidr: 203.0.113.0/24
            except:
              - 203.0.113.128/28
      ports:
        - port: 8440
          endPort: 8450
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: storefront
  namespace: default
spec:
  minAvailable: 75%
  selector:
    matchLabels:
      app.kubernetes.io/name: storefront
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: wiki-uploads
  namespace: default
spec:
  accessModes:
    - ReadWriteOnce
  volumeMode: Filesystem
  storageClassName: fast-ssd
  resources:
    requests:
      storage: 50Gi
  dataSource:
    apiGroup: snapshot.storage.k8s.io
    kind: VolumeSnapshot
    name: wiki-uploads-weekly
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deployer
  namespace: default
rules:
  - apiGroups:
      - apps
    resources:
      - deployments
      - deployments/scale
    verbs:
      - get
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps
    resourceNames:
      - storefront-config
    verbs:
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deployer
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deployer
subjects:
  - kind: ServiceAccount
    name: ci
    namespace: default
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: web-platform@example.com
---
apiVersion: v1
kind: Secret
metadata:
  name: orders-db
  namespace: default
type: Opaque
data:
  username: b3JkZXJz
  password: cGxhY2Vob2xkZXI=
stringData:
  port: "5432"
  host: orders-db.example.com
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-tls
  namespace: default
  annotations:
    example.com/common-name: shop.example.com
type: kubernetes.io/tls
data:
  tls.crt: cGxhY2Vob2xkZXIgY2VydGlmaWNhdGU=
  tls.key: cGxhY2Vob2xkZXIga2V5
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
  namespace: default
  labels:
    app.kubernetes.io/name: storefront
spec:
  type: ClusterIP
  internalTrafficPolicy: Cluster
  selector:
    app.kubernetes.io/name: storefront
  ports:
    - name: http
      port: 80
      targetPort: http
      protocol: TCP
      appProtocol: http
    - name: metrics
      port: 9102
      targetPort: 9102
---
apiVersion: v1
kind: Service
metadata:
  name: legacy-erp
  namespace: default
spec:
  type: ExternalName
  externalName: erp.corp.example.com
---
apiVersion: v1
kind: Service
metadata:
  name: orders-db
  namespace: default
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: orders-db
  ports:
    - name: postgres
      port: 5432
      targetPort: postgres
---
apiVersion: v1
kind: Service
metadata:
  name: edge-proxy
  namespace: default
  annotations:
    lb.example.com/proxy-protocol: "true"
    lb.example.com/idle-timeout: "120"
spec:
  type: LoadBalancer
  externalTrafficPolicy: Cluster
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP:
      timeoutSeconds: 3600
  loadBalancerSourceRanges:
    - 198.51.100.0/24
    - 203.0.113.0/25
  selector:
    app: edge-proxy
  ports:
    - name: https
      port: 443
      targetPort: 8443
---
apiVersion: v1
kind: Service
metadata:
  name: syslog-intake
  namespace: default
spec:
  type: NodePort
  externalTrafficPolicy: Local
  ipFamilyPolicy: SingleStack
  ipFamilies:
    - IPv4
  selector:
    app: syslog-intake
  ports:
    - name: syslog-udp
      port: 514
      targetPort: 5514
      protocol: UDP
    - name: syslog-tcp
      port: 514
      targetPort: 5514
      protocol: TCP
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: storefront
  namespace: default
  annotations:
    iam.example.com/role: storefront-prod
automountServiceAccountToken: false
imagePullSecrets:
  - name: registry-pull
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders-db
  namespace: default
spec:
  serviceName: orders-db
  replicas: 3
  podManagementPolicy: OrderedReady
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      partition: 1
  selector:
    matchLabels:
      app: orders-db
  template:
    metadata:
      labels:
        app: orders-db
    spec:
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsUser: 999
        runAsGroup: 999
      containers:
        - name: postgres
          image: registry.example/library/postgres:16.4
          ports:
            - name: postgres
              containerPort: 5432
          env:
            - name: PGDATA
              value: /var/lib/postgresql/data/pgdata
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: orders-db
                  key: password
          readinessProbe:
            exec:
              command:
                - pg_isready
                - --username=postgres
            timeoutSeconds: 5
          resources:
            requests:
              cpu: "2"
              memory: 4Gi
            limits:
              memory: 4Gi
              hugepages-2Mi: 1Gi
          volumeMounts:
            - name: data
              mountPath: /var/lib/postgresql/data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        storageClassName: fast-ssd
        resources:
          requests:
            storage: 200Gi
