patch: |
  a: &a [x, y, z]
  b: [*a, *a]
