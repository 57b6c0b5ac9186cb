apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, generateName: web-}
spec:
  maxReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
