# A pod gets the spec of the first, and those of some others over it.
kind: Part
spec: {containers: [{name: main, image: main}]}
---
kind: Part
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: main
      image: main
      resources: {requests: {cpu: 300m}, limits: {memory: 512Mi}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
kind: Part
spec: {containers: [{name: main, image: main, resources: {limits: {cpu: 500m, memory: 1Gi}}}]}
---
kind: Part
spec: {containers: [{name: main, image: "main "}]}
---
kind: Part
spec: {initContainers: [{name: setup, image: setup}]}
---
kind: Part
spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_keepalive_time, value: "600"}]}}
---
kind: Part
spec: {priorityClassName: high}
---
kind: Part
spec: {priorityClassName: high, priority: 5}
---
kind: Part
spec: {runtimeClassName: sandbox}
---
kind: Part
spec: {nodeSelector: {pool: general}}
---
kind: Part
spec: {nodeName: one, schedulingGates: [{name: wait}]}
---
kind: Part
spec: {resources: {limits: {cpu: 100m}}}
---
kind: Part
spec:
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [app]}
---
kind: Part
spec:
  volumes:
    - name: scratch
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}}
