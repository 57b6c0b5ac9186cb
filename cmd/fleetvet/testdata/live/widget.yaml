apiVersion: $API
kind: Widget
metadata: {namespace: $NS, name: $NAME}
spec: {size: $SIZE}
