{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: $NS, name: tenant}, rules: [$RULES]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: $NS, name: tenant},
  roleRef: {kind: Role, name: tenant}, subjects: [{kind: Group, name: $NS}]}
