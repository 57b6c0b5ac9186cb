apiVersion: v1
kind: Service
metadata: {name: $NAME, namespace: $NS}
spec:
  type: NodePort
  ports: [{port: 80, protocol: $PROTOCOL$NODE_PORT}]
