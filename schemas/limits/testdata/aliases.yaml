# Each *a adds a list of three, and each *b a list of two *a: 30 values in all.
a: &a [x, y, z]
b: &b [*a, *a]
c: [*b, *b]
