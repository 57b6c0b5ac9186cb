# The workloads of before 1.16, which no server that can be had still serves.
apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  name: extensions-v1beta1
spec:
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata:
  name: extensions-v1beta1
spec:
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: extensions/v1beta1
kind: ReplicaSet
metadata:
  name: extensions-v1beta1
spec:
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: apps/v1beta1
kind: Deployment
metadata:
  name: apps-v1beta1
spec:
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: apps/v1beta1
kind: StatefulSet
metadata:
  name: apps-v1beta1
spec:
  serviceName: web
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: apps/v1beta2
kind: Deployment
metadata:
  name: apps-v1beta2
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: apps/v1beta2
kind: DaemonSet
metadata:
  name: apps-v1beta2
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: apps/v1beta2
kind: StatefulSet
metadata:
  name: apps-v1beta2
spec:
  serviceName: web
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: apps/v1beta2
kind: ReplicaSet
metadata:
  name: apps-v1beta2
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: surge, labels: {tier: front}}
spec:
  strategy:
    rollingUpdate: {maxSurge: 50%}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: extensions/v1beta1
kind: NetworkPolicy
metadata: {name: deny}
spec: {podSelector: {}}
