apiVersion: $API
kind: CronJob
metadata: {name: $NAME}
spec:
  schedule: 0 0 * * *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: job, image: job}
