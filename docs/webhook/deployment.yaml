# For the cluster that hosts Karmada's control plane. Set the image.
apiVersion: apps/v1
kind: Deployment
metadata: {name: fleetvet-webhook, namespace: karmada-system}
spec:
  replicas: 2
  selector:
    matchLabels: {app: fleetvet-webhook}
  template:
    metadata:
      labels: {app: fleetvet-webhook}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: fleetvet-webhook}
      containers:
        - name: webhook
          image: registry.example/fleetvet:latest
          args:
            - webhook
            - --listen=:8443
            - --kubeconfig=/etc/fleetvet/karmada/kubeconfig
            - --tls-cert-file=/etc/fleetvet/tls/tls.crt
            - --tls-private-key-file=/etc/fleetvet/tls/tls.key
            - --client-ca-file=/etc/fleetvet/client-ca/ca.crt
          env:
            - {name: XDG_CACHE_HOME, value: /var/cache}
            - {name: GOMEMLIMIT, value: 450MiB}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: karmada, mountPath: /etc/fleetvet/karmada, readOnly: true}
            - {name: tls, mountPath: /etc/fleetvet/tls, readOnly: true}
            - {name: client-ca, mountPath: /etc/fleetvet/client-ca, readOnly: true}
            - {name: cache, mountPath: /var/cache}
      volumes:
        - {name: karmada, secret: {secretName: fleetvet-webhook-kubeconfig}}
        - {name: tls, secret: {secretName: fleetvet-webhook-tls}}
        - {name: client-ca, configMap: {name: fleetvet-webhook-client-ca}}
        - {name: cache, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: fleetvet-webhook, namespace: karmada-system}
spec:
  selector: {app: fleetvet-webhook}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: fleetvet-webhook, namespace: karmada-system}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: fleetvet-webhook}
