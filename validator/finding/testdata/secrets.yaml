# Every value with CANARY in it is secret, and none with PUBLIC.
apiVersion: v1
kind: Secret
metadata: {name: PUBLIC, labels: {a: PUBLIC}, annotations: {a: CANARY-annotation}}
data: {password: CANARY-data, CANARY-key: ""}
dta: {password: CANARY-misplaced}
---
{apiVersion: v1, kind: Sercet, metadata: {name: PUBLIC}, data: {a: CANARY-typo}}
---
{password: CANARY-fragment}
---
{apiVersion: v1, kind: ConfigMap, data: {a: PUBLIC, b: "kind: Secret\ndata: {a: CANARY-text}"}}
---
apiVersion: example.com/v1
kind: Bundle
reference: {kind: Secret, name: PUBLIC}
embedded: [{kind: Secret, data: {a: CANARY-embedded}}]
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
spec: {overriders: {plaintext: [{path: /PUBLIC, value: CANARY-override}]}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
spec: {resourceSelectors: [{kind: Deployment}], overriders: {plaintext: [{value: PUBLIC}]}}
