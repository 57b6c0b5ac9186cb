# Versions that Kubernetes 1.24 serves together with their successors.
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata: {name: every-metric}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
  metrics:
    - type: Resource
      resource:
        name: cpu
        targetAverageUtilization: 60 # of the request
    - type: Resource
      resource: {name: memory, targetAverageValue: 1Gi}
    - type: Pods
      pods:
        metricName: requests
        selector:
          matchLabels: {verb: GET}
        targetAverageValue: 1k
    - type: Object
      object:
        target: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: web}
        metricName: hits
        targetValue: "10"
    - type: External
      external:
        metricName: queue
        metricSelector:
          matchLabels: {queue: orders}
        targetAverageValue: 30
---
apiVersion: autoscaling/v2beta2
kind: HorizontalPodAutoscaler
metadata: {name: defaults}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
---
apiVersion: storage.k8s.io/v1beta1
kind: CSIStorageCapacity
metadata: {name: fast}
storageClassName: fast
