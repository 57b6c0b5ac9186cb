apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          env:
            - {name: A, valueFrom: {secretKeyRef: {name: db, key: password}}}
            - {name: B, valueFrom: {secretKeyRef: {name: db, key: user}}}
          envFrom:
            - configMapRef: {name: settings}
            - configMapRef: {name: kube-root-ca.crt}
            - configMapRef: {name: extra, optional: true}
---
# The cluster has the Secret that is asked for, so this one's name is no evidence.
apiVersion: v1
kind: Secret
metadata: {name: db-backup}
stringData: {user: backup, password: backup}
---
apiVersion: v1
kind: Service
metadata: {name: sessions}
spec: {type: NodePort, selector: {app: cache}, ports: [{port: 80, nodePort: 30005}]}
---
apiVersion: v1
kind: Service
metadata: {name: search}
spec: {selector: {app: search}, ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: api}
spec: {defaultBackend: {service: {name: api, port: {number: 8080}}}}
