written:
  spec: {containers: [{name: a, image: new}]}
liveSpec: {paused: true, replicas: 5, containers: [{name: a, image: old, tty: true, stdin: true}]}
# Each way's record says that it has set paused and tty.
liveMetadata:
  client-side:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"spec": {"paused": true, "containers": [{"name": "a", "tty": true}]}}
  server-side:
    managedFields:
      - {operation: Update, fieldsV1: {"f:spec": {"f:replicas": {}}}}
      - {operation: Apply, fieldsV1: {"f:spec": {"f:paused": {}, "f:containers": {'k:{"name":"a"}': {"f:tty": {}}}}}}
wantSpec: {replicas: 5, containers: [{name: a, image: new, stdin: true}]}
