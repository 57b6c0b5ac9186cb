# mid is in two zones, of which the policy names one.
apiVersion: v1
kind: Namespace
metadata: {name: zones}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: zones}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: zones}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
  placement:
    clusterAffinity:
      fieldSelector: {matchExpressions: [{key: zone, operator: In, values: [us-east-a, us-east-c]}]}
---
# No replicas, and a pod that makes demands.
apiVersion: v1
kind: Namespace
metadata: {name: zero}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: zero}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx, resources: {requests: {cpu: 1}}}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: zero}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
# Shares that do not come out even.
apiVersion: v1
kind: Namespace
metadata: {name: weights}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-2, namespace: weights}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-3, namespace: weights}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-7, namespace: weights}
spec:
  replicas: 7
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-11, namespace: weights}
spec:
  replicas: 11
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: weights}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 9}
          - {targetCluster: {clusterNames: [mid]}, weight: 4}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
# A kind whose native interpreter came late.
apiVersion: v1
kind: Namespace
metadata: {name: replica-set}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web, namespace: replica-set}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx, envFrom: [{configMapRef: {name: settings}}]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: replica-set}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: replica-set}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: ReplicaSet}]
  propagateDeps: true
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
# More parallelism than completions.
apiVersion: v1
kind: Namespace
metadata: {name: duplicated-job}
---
apiVersion: batch/v1
kind: Job
metadata: {name: work, namespace: duplicated-job}
spec:
  parallelism: 5
  completions: 2
  template:
    spec: {restartPolicy: Never, containers: [{name: work, image: busybox}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: duplicated-job}
spec:
  resourceSelectors: [{apiVersion: batch/v1, kind: Job}]
  placement: {clusterAffinity: {clusterNames: [new]}}
---
# Completions follow the shares.
apiVersion: v1
kind: Namespace
metadata: {name: divided-job}
---
apiVersion: batch/v1
kind: Job
metadata: {name: work, namespace: divided-job}
spec:
  parallelism: 5
  completions: 11
  template:
    spec: {restartPolicy: Never, containers: [{name: work, image: busybox}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: divided-job}
spec:
  resourceSelectors: [{apiVersion: batch/v1, kind: Job}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 4}
          - {targetCluster: {clusterNames: [new]}, weight: 1}
---
# A TLS entry with no Secret keeps the others from following.
apiVersion: v1
kind: Namespace
metadata: {name: tls}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: tls}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
  tls: [{secretName: keys}, {hosts: [example.com]}]
---
apiVersion: v1
kind: Secret
metadata: {name: keys, namespace: tls}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: tls}
spec:
  resourceSelectors: [{apiVersion: networking.k8s.io/v1, kind: Ingress}]
  propagateDeps: true
  placement: {clusterAffinity: {clusterNames: [new]}}
---
# Bundled scripts, of which the second came late.
apiVersion: v1
kind: Namespace
metadata: {name: bundled}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clonesets.apps.kruise.io}
spec:
  group: apps.kruise.io
  names: {kind: CloneSet, plural: clonesets}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: uniteddeployments.apps.kruise.io}
spec:
  group: apps.kruise.io
  names: {kind: UnitedDeployment, plural: uniteddeployments}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: web, namespace: bundled}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx, envFrom: [{configMapRef: {name: settings}}]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: bundled}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: bundled}
spec:
  resourceSelectors: [{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet}]
  propagateDeps: true
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: web, namespace: bundled}
spec:
  replicas: 6
  template:
    deploymentTemplate:
      spec: {template: {spec: {containers: [{name: web, image: nginx}]}}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: united, namespace: bundled}
spec:
  resourceSelectors: [{apiVersion: apps.kruise.io/v1alpha1, kind: UnitedDeployment}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
# A kind that no interpreter knows.
apiVersion: v1
kind: Namespace
metadata: {name: uninterpreted}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  names: {kind: Rollout, plural: rollouts}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web, namespace: uninterpreted}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: nginx, envFrom: [{configMapRef: {name: settings}}]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: uninterpreted}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: place, namespace: uninterpreted}
spec:
  resourceSelectors: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout}]
  propagateDeps: true
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
# Scripts of the input: sound, with no revision, failing, and with a function that later releases lack.
apiVersion: v1
kind: Namespace
metadata: {name: scripts}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: widget}
spec:
  target: {apiVersion: example.com/v1, kind: Widget}
  customizations:
    replicaResource:
      luaScript: |
        function GetReplicas(obj) return obj.spec.size end
    replicaRevision:
      luaScript: |
        function ReviseReplica(obj, n) obj.spec.size = n return obj end
    dependencyInterpretation:
      luaScript: |
        function GetDependencies(obj)
          return {{apiVersion = "v1", kind = "ConfigMap", namespace = obj.metadata.namespace,
            labelSelector = {matchLabels = {widget = obj.metadata.name}}}}
        end
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: one, namespace: scripts}
spec: {size: 6}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: widget, namespace: scripts}
spec:
  resourceSelectors: [{apiVersion: example.com/v1, kind: Widget}]
  propagateDeps: true
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  names: {kind: Gadget, plural: gadgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: gadget}
spec:
  target: {apiVersion: example.com/v1, kind: Gadget}
  customizations:
    replicaResource:
      luaScript: |
        function GetReplicas(obj) return obj.spec.size end
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: one, namespace: scripts}
spec: {size: 6}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: gadget, namespace: scripts}
spec:
  resourceSelectors: [{apiVersion: example.com/v1, kind: Gadget}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: unreads.example.com}
spec:
  group: example.com
  names: {kind: Unread, plural: unreads}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: unread}
spec:
  target: {apiVersion: example.com/v1, kind: Unread}
  customizations:
    replicaResource:
      luaScript: |
        function GetReplicas(obj) return obj.spec.shards.count end
---
apiVersion: example.com/v1
kind: Unread
metadata: {name: one, namespace: scripts}
spec: {size: 6}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: unread, namespace: scripts}
spec:
  resourceSelectors: [{apiVersion: example.com/v1, kind: Unread}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: unreviseds.example.com}
spec:
  group: example.com
  names: {kind: Unrevised, plural: unreviseds}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: unrevised}
spec:
  target: {apiVersion: example.com/v1, kind: Unrevised}
  customizations:
    replicaResource:
      luaScript: |
        function GetReplicas(obj) return obj.spec.size end
    replicaRevision:
      luaScript: |
        function ReviseReplica(obj, n) error("no") end
---
apiVersion: example.com/v1
kind: Unrevised
metadata: {name: one, namespace: scripts}
spec: {size: 6}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: unrevised, namespace: scripts}
spec:
  resourceSelectors: [{apiVersion: example.com/v1, kind: Unrevised}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: paddeds.example.com}
spec:
  group: example.com
  names: {kind: Padded, plural: paddeds}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: padded}
spec:
  target: {apiVersion: example.com/v1, kind: Padded}
  customizations:
    replicaResource:
      luaScript: |
        function GetReplicas(obj) return #string.rep("x", obj.spec.size) end
    replicaRevision:
      luaScript: |
        function ReviseReplica(obj, n) obj.spec.size = n return obj end
---
apiVersion: example.com/v1
kind: Padded
metadata: {name: one, namespace: scripts}
spec: {size: 6}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: padded, namespace: scripts}
spec:
  resourceSelectors: [{apiVersion: example.com/v1, kind: Padded}]
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [old]}, weight: 1}
          - {targetCluster: {clusterNames: [new]}, weight: 2}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: labelled, namespace: scripts, labels: {widget: one}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other, namespace: scripts}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: garbled}
spec:
  target: {apiVersion: example.com/v1, kind: Garbled}
  customizations:
    replicaResource:
      luaScript: |
        function GetReplicas(obj) return
---
# What some releases refuse.
apiVersion: v1
kind: Namespace
metadata: {name: admission}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: other-namespace, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap, namespace: zones}]
  placement: {}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: greater, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  placement: {clusterTolerations: [{key: tier, operator: Gt, value: "1"}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: graciously, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  propagateDeps: true
  placement: {}
  failover:
    application: {decisionConditions: {tolerationSeconds: 1}, purgeMode: Graciously}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: gracefully, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  propagateDeps: true
  placement: {}
  failover:
    application: {decisionConditions: {tolerationSeconds: 1}, purgeMode: Gracefully}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: immediately, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  propagateDeps: true
  placement: {}
  failover:
    application: {decisionConditions: {tolerationSeconds: 1}, purgeMode: Immediately}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: directly, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  propagateDeps: true
  placement: {}
  failover:
    application: {decisionConditions: {tolerationSeconds: 1}, purgeMode: Directly}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: grace-period, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  propagateDeps: true
  placement: {}
  failover:
    application: {decisionConditions: {tolerationSeconds: 1}, gracePeriodSeconds: 5}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: alias, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  propagateDeps: true
  placement: {}
  failover:
    application:
      decisionConditions: {tolerationSeconds: 1}
      statePreservation: {rules: [{aliasLabelName: "a b", jsonPath: "{.a}"}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: cluster-failover, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  propagateDeps: true
  placement: {}
  failover:
    cluster: {purgeMode: Directly}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: priority, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  placement: {}
  schedulePriority: {priorityClassSource: KubePriorityClass, priorityClassName: high}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: workload-affinity, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  placement: {workloadAffinity: {affinity: {groupByLabelKey: app}}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: overflow, namespace: admission}
spec:
  resourceSelectors: [{apiVersion: v1, kind: ConfigMap}]
  placement:
    replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Aggregated}
    clusterAffinities:
      - {affinityName: main, clusterNames: [new], overflowAffinities: [{affinityName: more, clusterNames: [old]}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: empty-field, namespace: admission}
spec:
  overrideRules: [{overriders: {fieldOverrider: [{fieldPath: /data/a}]}}]
