customizations:
- apiVersion: config.karmada.io/v1alpha1
  kind: ResourceInterpreterCustomization
  metadata: {name: widget}
  spec:
    target: {apiVersion: example.com/v1, kind: Widget}
    customizations:
      retention:
        luaScript: function Retain(desired, observed) desired.spec.paused = observed.spec.paused return desired end
- apiVersion: config.karmada.io/v1alpha1
  kind: ResourceInterpreterCustomization
  metadata: {name: gadget}
  spec:
    target: {apiVersion: example.com/v1, kind: Gadget}
    customizations:
      retention:
        luaScript: function Retain(desired, observed) error('no') end
cases:
  metadata that Karmada does not manage:
    desired: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: new}}}
    observed:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        resourceVersion: "7"
        finalizers: [keep]
        labels: {a: old, gone: x, own: x}
        annotations:
          resourcetemplate.karmada.io/managed-labels: a,gone
          resourcetemplate.karmada.io/managed-annotations: >-
            resourcetemplate.karmada.io/managed-labels,resourcetemplate.karmada.io/managed-annotations
    want:
      apiVersion: v1
      kind: ConfigMap
      metadata: {resourceVersion: "7", finalizers: [keep], labels: {a: new, own: x}}
  native code:
    desired: {apiVersion: v1, kind: Service, spec: {type: ClusterIP}}
    observed: {apiVersion: v1, kind: Service, spec: {type: NodePort, clusterIP: 10.0.0.7}}
    want: {apiVersion: v1, kind: Service, spec: {type: ClusterIP, clusterIP: 10.0.0.7}}
  a bundled script:
    desired: {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {url: new}}
    observed: {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {url: old, suspend: true}}
    want: {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {url: new, suspend: true}}
  a script of the input:
    desired: {apiVersion: example.com/v1, kind: Widget, spec: {size: 2}}
    observed: {apiVersion: example.com/v1, kind: Widget, spec: {size: 1, paused: true}}
    want: {apiVersion: example.com/v1, kind: Widget, spec: {size: 2, paused: true}}
  one that fails:
    desired: {apiVersion: example.com/v1, kind: Gadget, spec: {size: 2}}
    observed: {apiVersion: example.com/v1, kind: Gadget, spec: {size: 1}}
    want: {apiVersion: example.com/v1, kind: Gadget, spec: {size: 2}}
    note: "Karmada cannot update it: line 1: no"
