# Nothing here may change.
apiVersion:   'v1'
kind: Secret
metadata: &meta {name: $NAME}   # odd spacing
stringData:
      password: "hunter2 ünïcode"
