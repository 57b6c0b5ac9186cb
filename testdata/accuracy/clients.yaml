# Pairs of an object and its next revision, on which kubectl, Helm 3 and Helm 4 may differ.
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate-with-null}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate-with-null}
spec:
  strategy: {type: Recreate, rollingUpdate: null}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: repeats-env}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          env: [{name: MODE, value: a}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: repeats-env}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          env: [{name: MODE, value: a}, {name: MODE, value: b}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reorders-repeats}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          env: [{name: MODE, value: a}, {name: OTHER, value: x}, {name: MODE, value: b}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reorders-repeats}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          env: [{name: MODE, value: c}, {name: OTHER, value: z}, {name: MODE, value: d}]
---
apiVersion: v1
kind: Service
metadata: {name: gains-udp}
spec:
  ports: [{name: tcp, port: 53}]
---
apiVersion: v1
kind: Service
metadata: {name: gains-udp}
spec:
  ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: loses-udp}
spec:
  ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: loses-udp}
spec:
  ports: [{name: tcp, port: 53}]
---
apiVersion: v1
kind: ConfigMap
metadata: {generateName: settings-}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {generateName: settings-}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dump, uid: 6f1d7c1e-0000-4000-8000-000000000001}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dump}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: managed, managedFields: []}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: managed}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: finalizers, finalizers: [example.com/a, example.com/a]}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: finalizers}
data: {mode: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: null-value}
data: {mode: null}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: null-value}
data: {mode: null, other: b}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unknown-field}
data: {mode: a}
colour: blue
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unknown-field}
data: {mode: a}
colour: red
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: moves}
spec: {zone: a}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: moves}
spec: {zone: b}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: null-tier}
spec: {tier: null}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: null-tier}
spec: {tier: hot}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: unknown-field}
spec: {colour: blue}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: unknown-field}
spec: {colour: red}
---
apiVersion: v1
kind: ConfigMap
metadata: {generateName: hook-, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
---
apiVersion: v1
kind: ConfigMap
metadata: {generateName: hook-, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  generateName: kept-
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed}
---
apiVersion: v1
kind: ConfigMap
metadata:
  generateName: kept-
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed}
