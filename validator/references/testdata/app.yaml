# One broken reference of each sort. Copies differ in NUMBER, and share a namespace and a node port.
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings-NUMBER}, data: {a: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: shop-token-NUMBER}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-NUMBER, labels: {app: web}}, spec: {containers: [{
  env: [{valueFrom: {configMapKeyRef: {name: settings-NUMBER, key: b}}}],
  envFrom: [{secretRef: {name: token-NUMBER}}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: web-NUMBER},
  spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, targetPort: http, nodePort: 30080}]}}
