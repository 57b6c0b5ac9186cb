apiVersion: batch/v1
kind: CronJob
metadata: {name: scan, namespace: fleetvet}
spec:
  schedule: "0 6 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: scan
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: scan
              image: registry.example/fleetvet:latest
              args: [scan, --output=json]
              resources: {requests: {cpu: 200m, memory: 256Mi}, limits: {memory: 512Mi}}
              securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
