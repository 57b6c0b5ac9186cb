# Pods that set nearly every field. Each holds the features of one age, so that old releases accept the first ones.
apiVersion: v1
kind: Pod
metadata:
  name: classic
  labels: {app: classic, example.com/tier: web}
  annotations: {controller.kubernetes.io/pod-deletion-cost: "5"}
  finalizers: [example.com/cleanup]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: 6b7a1d0e-0000-4000-8000-000000000001, controller: true}]
spec:
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 40
  restartPolicy: OnFailure
  serviceAccountName: web
  hostname: web
  subdomain: shop
  nodeSelector: {kubernetes.io/os: linux}
  priorityClassName: high
  schedulerName: default-scheduler
  shareProcessNamespace: true
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], searches: [shop.example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.7, hostnames: [db.example.com]}]
  imagePullSecrets: [{name: registry}]
  readinessGates: [{conditionType: example.com/registered}]
  tolerations:
    - {key: example.com/spot, operator: Equal, value: "true", effect: NoExecute, tolerationSeconds: 30}
    - {operator: Exists, effect: NoSchedule}
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    seccompProfile: {type: Localhost, localhostProfile: profiles/web.json}
    sysctls: [{name: net.core.somaxconn, value: "1024"}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [east]}, {key: cores, operator: Gt, values: ["4"]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [old]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 50
          podAffinityTerm: {topologyKey: zone, namespaces: [shop], labelSelector: {matchLabels: {tier: web}, matchExpressions: [{key: app, operator: In, values: [web]}]}}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: classic}}}
  initContainers: [{name: setup, image: setup, command: [sh], args: [-c, "true"], workingDir: /work}]
  containers:
    - name: web
      image: web:1.2
      imagePullPolicy: IfNotPresent
      terminationMessagePolicy: FallbackToLogsOnError
      ports: [{name: http, containerPort: 8080, hostPort: 80, hostIP: 192.0.2.1, protocol: TCP}]
      envFrom: [{prefix: APP_, configMapRef: {name: web}}, {secretRef: {name: web, optional: true}}]
      env:
        - {name: MODE, value: fast}
        - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
        - {name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
        - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
        - {name: COLOUR, valueFrom: {configMapKeyRef: {name: web, key: colour}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
      resources:
        requests: {cpu: 100m, memory: 64Mi, ephemeral-storage: 1Gi}
        limits: {memory: 128Mi, hugepages-2Mi: 4Mi, example.com/gpu: 1}
      livenessProbe: {httpGet: {path: /live, port: http, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: live}]}, periodSeconds: 5, successThreshold: 1}
      readinessProbe: {exec: {command: [ready]}, initialDelaySeconds: 2, timeoutSeconds: 3}
      startupProbe: {tcpSocket: {port: 8080}, failureThreshold: 30}
      lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {httpGet: {path: /drain, port: 8080}}}
      securityContext: {allowPrivilegeEscalation: false, privileged: false, capabilities: {drop: [ALL]}, procMount: Default}
---
apiVersion: v1
kind: Pod
metadata: {generateName: volumes-}
spec:
  serviceAccountName: app
  containers:
    - name: app
      image: app
      securityContext: {privileged: true}
      volumeMounts:
        - {name: config, mountPath: /etc/app, subPath: app.conf, readOnly: true}
        - {name: host, mountPath: /host, mountPropagation: Bidirectional}
        - {name: scratch, mountPath: /logs, subPathExpr: $(POD)}
      volumeDevices: [{name: block, devicePath: /dev/block}]
  volumes:
    - {name: config, configMap: {name: app, defaultMode: 420, items: [{key: conf, path: app.conf, mode: 256}]}}
    - {name: host, hostPath: {path: /var/log, type: Directory}}
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
    - {name: block, persistentVolumeClaim: {claimName: block}}
    - {name: secret, secret: {secretName: app, items: [{key: key, path: tls/key}]}}
    - {name: info, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}, {path: cpu, resourceFieldRef: {containerName: app, resource: limits.cpu}}]}}
    - {name: token, projected: {sources: [{serviceAccountToken: {path: token, audience: vault, expirationSeconds: 3600}}, {configMap: {name: ca, items: [{key: ca, path: ca}]}}]}}
    - {name: share, nfs: {server: nfs.example.com, path: /exports}}
    - {name: vault, csi: {driver: secrets.example.com, nodePublishSecretRef: {name: vault}, volumeAttributes: {role: app}}}
    - {name: iscsi, iscsi: {targetPortal: "192.0.2.9:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1}}
    - {name: fibre, fc: {targetWWNs: [500a0982991b8dc5], lun: 2}}
    - {name: azure, azureDisk: {diskName: data, diskURI: "https://example.com/data.vhd", cachingMode: None}}
    - {name: amazon, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
---
apiVersion: v1
kind: Pod
metadata: {name: since-1-25}
spec:
  os: {name: linux}
  hostUsers: false
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, namespaceSelector: {matchLabels: {team: shop}}}]
  topologySpreadConstraints:
    - {maxSkew: 2, minDomains: 3, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, nodeAffinityPolicy: Ignore, matchLabelKeys: [revision], labelSelector: {matchLabels: {app: app}}}
  containers:
    - {name: app, image: app, livenessProbe: {grpc: {port: 9090, service: live}, terminationGracePeriodSeconds: 5}}
  volumes:
    - name: cache
      ephemeral: {volumeClaimTemplate: {metadata: {labels: {app: app}}, spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: since-1-29, labels: {revision: one}}
spec:
  schedulingGates: [{name: example.com/quota}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: app}}, matchLabelKeys: [revision], mismatchLabelKeys: [tenant]}]
  initContainers:
    - {name: proxy, image: proxy, restartPolicy: Always, readinessProbe: {tcpSocket: {port: 15000}}}
  containers:
    - name: app
      image: app
      lifecycle: {preStop: {sleep: {seconds: 5}}}
      resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]
  volumes: [{name: roots, projected: {sources: [{clusterTrustBundle: {signerName: example.com/ca, labelSelector: {matchLabels: {live: "true"}}, path: roots.pem}}]}}]
---
apiVersion: v1
kind: Pod
metadata: {name: since-1-32}
spec:
  securityContext: {appArmorProfile: {type: Localhost, localhostProfile: app}, supplementalGroupsPolicy: Strict, seLinuxChangePolicy: Recursive}
  resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "2", memory: 1Gi}}
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  containers:
    - name: app
      image: app
      resources: {requests: {cpu: 500m}, limits: {memory: 512Mi}, claims: [{name: gpu, request: large}]}
      volumeMounts: [{name: model, mountPath: /model, readOnly: true, recursiveReadOnly: IfPossible}]
  volumes: [{name: model, image: {reference: "model:1", pullPolicy: Never}}]
---
apiVersion: v1
kind: Pod
metadata: {name: since-1-35}
spec:
  restartPolicy: Never
  hostnameOverride: app.example.com
  containers:
    - name: app
      image: app
      restartPolicy: Never
      restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
      env: [{name: KEY, valueFrom: {fileKeyRef: {volumeName: settings, path: env, key: KEY}}}]
  volumes:
    - {name: settings, emptyDir: {}}
    - {name: tls, projected: {sources: [{podCertificate: {signerName: example.com/ca, keyType: ED25519, keyPath: key, certificateChainPath: chain, maxExpirationSeconds: 7200}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  os: {name: windows}
  hostNetwork: true
  securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM', gmsaCredentialSpecName: web}}
  containers: [{name: agent, image: agent, ports: [{containerPort: 9100}]}]
