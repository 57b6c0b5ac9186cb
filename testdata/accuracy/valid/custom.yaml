apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches, singular: cache, shortNames: [ch], categories: [all]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
      additionalPrinterColumns: [{name: Replicas, type: integer, jsonPath: .spec.replicas}]
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [engine, size]
              properties:
                engine: {type: string, enum: [memory, disk]}
                size: {x-kubernetes-int-or-string: true, pattern: "^[0-9]+(Mi|Gi)$"}
                replicas: {type: integer, format: int32, minimum: 1, default: 1}
                shards: {type: integer, format: int32}
                ratio: {type: number, maximum: 1, exclusiveMaximum: true}
                since: {type: string, format: date-time}
                address: {type: string, format: ipv4}
                owner: {type: string, nullable: true, maxLength: 20}
                zones: {type: array, minItems: 1, x-kubernetes-list-type: set, items: {type: string}}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer, maximum: 65535}}}
                limits: {type: object, maxProperties: 2, additionalProperties: {type: integer}}
                store: {type: object, properties: {path: {type: string}, url: {type: string}}, oneOf: [{required: [path]}, {required: [url]}]}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, properties: {replicas: {type: integer}}}
---
apiVersion: shop.example.com/v1
kind: Cache
metadata: {name: sessions, labels: {app: shop}, annotations: {example.com/note: warm}, finalizers: [example.com/flush]}
spec:
  engine: memory
  size: 512Mi
  replicas: 2
  shards: 4
  ratio: 0.5
  since: "2024-01-02T03:04:05Z"
  address: 192.0.2.1
  owner: shop
  zones: [east, west]
  ports: [{name: data, port: 6379}, {name: metrics, port: 9121}]
  limits: {keys: 1000}
  store: {path: /data}
  extra: {anything: [1, two]}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: seed, labels: {app: shop}}, data: {a: b}}
status: {replicas: 2}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: windows.shop.example.com}
spec:
  group: shop.example.com
  scope: Cluster
  names: {kind: Window, plural: windows}
  conversion: {strategy: None}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [open, close]
              x-kubernetes-validations: [{rule: self.open < self.close, message: must open before it closes}]
              properties:
                open: {type: integer}
                close: {type: integer}
                days: {type: array, maxItems: 7, items: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self.endsWith('day')}]}}
---
apiVersion: shop.example.com/v1
kind: Window
metadata: {name: weekdays}
spec: {open: 9, close: 17, days: [Monday, Friday]}
