# Each case is a string of an ApplicationSet's template, filled in with these parameters.
parameters:
  name: EU_West
  nameNormalized: eu-west
  metadata: {labels: {tier: edge}}
  branch: feature/Add-a-shopping-cart
cases:
- {text: "web-{{name}}", want: web-EU_West}
- {text: "{{ name }}/{{absent}}", want: "EU_West/{{absent}}"}
- {goTemplate: true, text: "{{ normalize .name }}", want: eu-west}
- {goTemplate: true, text: "{{ slugify 16 .branch }}", want: feature-add-a}
- {goTemplate: true, text: "{{ slugify 16 false .branch }}", want: feature-add-a-sh}
- {goTemplate: true, text: "{{ .metadata.labels.tier }}", want: edge}
- {goTemplate: true, text: '[{{ index .metadata.labels "absent" }}]', want: "[]"}
- {goTemplate: true, text: "{{ .absent }}", want: <no value>}
- {goTemplate: true, goTemplateOptions: [missingkey=error], text: "{{ .absent }}", error: no entry for key "absent"}
- {goTemplate: true, text: '{{ env "HOME" }}', error: function "env" not defined}
- {goTemplate: true, text: '{{ repeat 1000000000 "x" }}', error: more than 5 s or 64 MiB}
- {goTemplate: true, text: '{{ $_ := set . "name" "other" }}{{ .name }}', want: other}
- {goTemplate: true, text: "{{ .name }}", want: EU_West}
