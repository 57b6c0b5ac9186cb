apiVersion: v1
kind: Service
metadata: {name: edge}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  loadBalancerSourceRanges: [192.0.2.0/24]
  externalIPs: [192.0.2.10]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  selector: {app: edge}
  ports: [{name: http, port: 80, targetPort: http, nodePort: 30080, appProtocol: http}, {name: https, port: 443, protocol: TCP}]
---
apiVersion: v1
kind: Service
metadata: {name: since-1-22}
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/edge
  allocateLoadBalancerNodePorts: false
  internalTrafficPolicy: Local
  ipFamilyPolicy: PreferDualStack
  ipFamilies: [IPv4]
  ports: [{port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, clusterIPs: [None], publishNotReadyAddresses: true, selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: since-1-30}
spec: {type: NodePort, trafficDistribution: PreferClose, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: Endpoints
metadata: {name: outside}
subsets:
  - addresses: [{ip: 192.0.2.4, hostname: one, nodeName: one}]
    notReadyAddresses: [{ip: 192.0.2.5}]
    ports: [{name: sql, port: 5432, protocol: TCP, appProtocol: example.com/sql}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: outside, labels: {kubernetes.io/service-name: outside}}
addressType: IPv6
endpoints: [{addresses: ["2001:db8::a"], hostname: one, nodeName: one, zone: east, conditions: {ready: true}, hints: {forZones: [{name: east}]}}]
ports: [{name: sql, port: 5432, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: static}}
  tls: [{hosts: ["*.example.com"], secretName: shop}]
  rules:
    - {host: shop.example.com, http: {paths: [{path: /api, pathType: Prefix, backend: {service: {name: api, port: {name: http}}}}]}}
    - {host: "*.example.com", http: {paths: [{path: /, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: example.com/edge, parameters: {apiGroup: example.com, kind: Edge, name: edge, scope: Namespace, namespace: edge}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{namespaceSelector: {matchExpressions: [{key: team, operator: In, values: [shop]}]}}], ports: [{port: http}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{protocol: UDP, port: 5000, endPort: 5010}]}]
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: more}
spec: {cidrs: [10.200.0.0/24]}
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 10.200.0.7}
spec: {parentRef: {group: "", resource: services, namespace: shop, name: web}}
