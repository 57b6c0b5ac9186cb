apiVersion: v1
kind: Config
current-context: "$CURRENT"
clusters: [{name: $NAME, cluster: {server: "https://127.0.0.1:$PORT"}}]
contexts: [{name: $NAME, context: {cluster: $NAME}}]
