# For Karmada's API server. Fill in each caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: fleetvet}
webhooks:
  - name: policies.webhook.fleetvet
    clientConfig:
      url: https://fleetvet-webhook.karmada-system.svc:443/validate
      caBundle: ""
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    rules:
      - apiGroups: [policy.karmada.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [overridepolicies, clusteroverridepolicies, propagationpolicies, clusterpropagationpolicies]
  # Templates only ever get warnings. Add the other kinds that you override.
  - name: templates.webhook.fleetvet
    clientConfig:
      url: https://fleetvet-webhook.karmada-system.svc:443/validate
      caBundle: ""
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [karmada-system, karmada-cluster, kube-system]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps, persistentvolumeclaims, pods, services]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [daemonsets, deployments, replicasets, statefulsets]}
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE, UPDATE], resources: [horizontalpodautoscalers]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs, jobs]}
      - {apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}
