# Objects that Kubernetes 1.36 treats differently from 1.35.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: capacity}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 1Gi}}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: distinct}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu}}]
    constraints: [{distinctAttribute: example.com/card}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: shared}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu, allowMultipleAllocations: true, capacity: {memory: {value: 1Gi, requestPolicy: {default: 1Gi}}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: binding}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu, bindsToNode: true, bindingConditions: [Attached], bindingFailureConditions: [Failed]}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: tolerations}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu, tolerations: [{key: hot, operator: Exists}]}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: taints}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu, taints: [{key: hot, effect: NoSchedule}]}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: extended}
spec: {extendedResourceName: example.com/gpu}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: per-device}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  perDeviceNodeSelection: true
  devices: [{name: gpu, nodeName: one}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: counters}
spec:
  driver: gpu.example.com
  pool: {name: pool, generation: 1, resourceSliceCount: 1}
  nodeName: one
  devices: [{name: gpu, consumesCounters: [{counterSet: card, counters: {memory: {value: 1Gi}}}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: restart-all}
spec:
  containers: [{name: app, image: app, restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [42]}}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: sidecar-rules}
spec:
  containers: [{name: app, image: app}]
  initContainers: [{name: proxy, image: proxy, restartPolicy: Always, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]}]
---
apiVersion: v1
kind: Service
metadata: {name: 3scale}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: default-backend}
spec: {defaultBackend: {service: {name: 3scale, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: backend}
spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: 3scale, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: old-backend}
spec: {backend: {serviceName: 3scale, servicePort: 80}}
---
apiVersion: v1
kind: Pod
metadata: {name: leading-zero}
spec:
  containers: [{name: app, image: app}]
  hostAliases: [{ip: 192.0.2.01, hostnames: [db]}]
---
apiVersion: v1
kind: Pod
metadata: {name: mapped-address}
spec:
  containers: [{name: app, image: app}]
  dnsConfig: {nameservers: ["::ffff:192.0.2.1"]}
---
apiVersion: v1
kind: Service
metadata: {name: host-bits}
spec: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.1/24], ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: host-bits}
spec: {podSelector: {}, egress: [{to: [{ipBlock: {cidr: 192.0.2.1/24}}]}]}
---
apiVersion: v1
kind: Pod
metadata: {name: init-resize}
spec:
  containers: [{name: app, image: app}]
  initContainers: [{name: setup, image: setup, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]
---
apiVersion: v1
kind: Service
metadata: {name: external-ips}
spec: {externalIPs: [192.0.2.1], ports: [{port: 80}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: name.static.k8s.io}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: always-refused}
spec: {cidrs: [10.200.0.1/24]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: counters.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Counter, plural: counters}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: integer, format: int32}
            step: {type: integer, format: int32, maximum: 4294967295}
---
apiVersion: example.com/v1
kind: Counter
metadata: {name: too-large}
spec: 4294967296
---
apiVersion: example.com/v1
kind: Counter
metadata: {name: bound-too-large}
step: 1
