apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata: {name: open}
spec:
  seLinux: {rule: RunAsAny}
  runAsUser: {rule: RunAsAny}
  supplementalGroups: {rule: RunAsAny}
  fsGroup: {rule: RunAsAny}
