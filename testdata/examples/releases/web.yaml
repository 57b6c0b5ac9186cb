apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  hostUsers: false
  containers:
    - name: web
      image: nginx:1.27
      env:
        - {name: "Logging:Level", value: debug}
