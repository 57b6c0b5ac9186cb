# Optional, for Karmada's API server. Fill in the caBundle. fleetvet knows this webhook by its name, so keep that.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: fleetvet}
webhooks:
  - name: maps.webhook.fleetvet
    clientConfig:
      url: https://fleetvet-webhook.karmada-system.svc:443/mutate
      caBundle: ""
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [karmada-system, karmada-cluster, kube-system]}
    # Add the other kinds whose labels or annotations you override by a path.
    rules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [daemonsets, deployments, replicasets, statefulsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs, jobs]}
