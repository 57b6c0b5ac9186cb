spec:
  group: example.com
  names: {kind: Tree}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            a:
              type: object
              additionalProperties:
                type: object
                properties:
                  a: {type: string}
                  b: {type: integer}
            b:
              type: array
              items:
                type: object
                properties:
                  a:
                    type: array
                    items: {type: number}
                  b: {x-kubernetes-preserve-unknown-fields: true}
