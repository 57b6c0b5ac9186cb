apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: $NAME, labels: {name: $NAME}}
