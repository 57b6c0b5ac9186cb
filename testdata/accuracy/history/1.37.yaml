# Objects that Kubernetes 1.37 treats differently from 1.36.
apiVersion: v1
kind: Pod
metadata: {name: trust-bundle}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, projected: {sources: [{clusterTrustBundle: {name: roots, path: roots.pem}}]}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: max-unavailable}
spec:
  updateStrategy: {rollingUpdate: {maxUnavailable: 2}}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: certificate}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, projected: {sources: [{podCertificate: {signerName: example.com/ca, keyType: ED25519, credentialBundlePath: tls.pem}}]}}]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: missing-driver}
spec: {preventPodSchedulingIfMissing: true}
---
apiVersion: v1
kind: Pod
metadata: {name: selinux-mount}
spec:
  containers: [{name: app, image: app}]
  securityContext: {seLinuxChangePolicy: MountOption}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scale-to-zero}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
  maxReplicas: 3
  minReplicas: 0
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: "1"}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: image-without-reference}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: app}]
      volumes: [{name: model, image: {pullPolicy: Always}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: check.static.k8s.io}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: capital-in-domain}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu}}]
    constraints: [{matchAttribute: Example.com/socket}]
