apiVersion: v1
kind: Config
users:
  # The webhook's port is not known yet, so the user is for any address.
  - name: "*"
    user: {client-certificate: "$CERTIFICATE", client-key: "$KEY"}
