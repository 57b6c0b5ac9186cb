# Karmada removes something from each of these.
common: &common
  metadata:
    name: a
    uid: x
    annotations:
      deployment.kubernetes.io/revision: "1"
      volume.kubernetes.io/selected-node: node
      kubernetes.io/service-account.uid: x
  status: {}
templates:
- {<<: *common, kind: Deployment}
- {<<: *common, kind: PersistentVolumeClaim}
- {<<: *common, kind: Service, spec: {clusterIP: 10.0.0.7}}
- {<<: *common, kind: Secret, type: kubernetes.io/service-account-token, data: {a: Yg==}}
- {<<: *common, kind: ServiceAccount, secrets: [{name: a-token-x}, {name: b}]}
- <<: *common
  kind: Job
  spec:
    ttlSecondsAfterFinished: 1
    selector: {matchLabels: {controller-uid: x}}
    template: {metadata: {labels: {job-name: a}}}
