apiVersion: stored.example/v1
kind: Order
metadata: {namespace: $NS, name: first}
$FIELDS
