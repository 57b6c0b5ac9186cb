apiVersion: apps/v1
kind: ControllerRevision
metadata: {namespace: $NS, name: web-1}
revision: 1
data:
  spec:
    template:
      $patch: replace
      spec:
        containers:
          - {name: web}
