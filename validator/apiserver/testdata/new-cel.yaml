apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: check}
webhooks:
  - {name: check.example.com, clientConfig: {url: "https://example.com"}, admissionReviewVersions: [v1], sideEffects: None,
     matchConditions: [{name: address, expression: "isIP('192.0.2.1')"}]}
