# An absent map is named once.
# want spec: spec is missing or empty
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: app}
---
# A default made from a bad value.
# want spec.ports[0].port: port must be between 1 and 65535, inclusive, but is -80
apiVersion: v1
kind: Service
metadata: {name: app}
spec:
  ports:
  - {port: -80}
---
# An absent number.
# want spec.ports[0].port: port is required: must be between 1 and 65535, inclusive
apiVersion: v1
kind: Service
metadata: {name: app}
spec:
  ports:
  - {name: http}
---
# A bad type makes other fields look wrong.
# want spec.type: type must be one of "ClusterIP", "ExternalName", "LoadBalancer", "NodePort", but is "Externalname"
apiVersion: v1
kind: Service
metadata: {name: app}
spec: {type: Externalname, externalName: example.com}
---
# An item twice.
# want spec.ports[1].name: name "http" is already used by an earlier entry
apiVersion: v1
kind: Service
metadata: {name: app}
spec:
  type: NodePort
  ports:
  - {name: http, port: 80}
  - {name: http, port: 80}
---
# A rule that compares with a bad value.
# want spec.containers[0].ports[0].containerPort: containerPort must be between 1 and 65535, inclusive, but is 80000
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  hostNetwork: true
  containers:
  - name: app
    image: app
    ports:
    - {containerPort: 80000, hostPort: 80}
---
# An unreadable limit is not zero.
# want spec.containers[0].resources.limits.memory: memory must be a quantity, but is the string "2GB"
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {memory: 1Gi}
      limits: {memory: 2GB}
---
# A reference to a faulty entry.
# want spec.resourceClaims[0].name: name must be lower-case letters, digits and '-', with a letter or digit at each end, but is "GPU"
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  resourceClaims:
  - {name: GPU, resourceClaimName: gpu}
  containers:
  - name: app
    image: app
    resources:
      claims:
      - {name: gpu}
---
# An item that the server does not number.
# want spec.containers[0].volumeMounts[1].subPath: subPath must be a relative path, but is "/b"
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  volumes:
  - {name: a}
  containers:
  - name: app
    image: app
    volumeMounts:
    - {name: a, mountPath: /a}
    - {name: a, mountPath: /b, subPath: /b}
---
# A StatefulSet's volumes keep their numbers.
# want spec.template.spec.volumes[0].hostPath.path: path is required
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: app}
spec:
  selector:
    matchLabels: {app: app}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
  template:
    metadata:
      labels: {app: app}
    spec:
      containers:
      - {name: app, image: app}
      volumes:
      - name: host
        hostPath: {type: File}
---
# Two mistakes stay two.
# want spec.containers[0].image: image is required
# want spec.containers[1].image: image is required
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
  - {name: app}
  - {name: proxy}
---
# Admission gives a pod the default account.
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
  - {name: app, image: app}
  volumes:
  - name: token
    projected:
      sources:
      - serviceAccountToken: {path: token}
