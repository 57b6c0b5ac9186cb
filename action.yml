name: fleetvet
description: Say what each cluster's API server will say of your manifests, as annotations on the lines to change.
inputs:
  paths:
    description: Files and folders to check, separated by spaces.
    default: .
  args:
    description: Further flags of `fleetvet check`, separated by spaces.
    default: ""
runs:
  using: composite
  steps:
    # The binary is cached by its source, since a branch or a tag can move.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find go.mod go.sum cmd report schemas validator -type f | sort | xargs cat | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - id: build
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/fleetvet-bin
        key: fleetvet-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.build.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - if: steps.build.outputs.cache-hit != 'true'
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -ldflags -s -o "$RUNNER_TEMP/fleetvet-bin/" ./cmd/fleetvet
    # Saved before the check, since a job that fails saves no cache at its end.
    - if: steps.build.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/fleetvet-bin
        key: ${{ steps.build.outputs.cache-primary-key }}
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a words <<<"$ARGS $PATHS" || true
        "$RUNNER_TEMP/fleetvet-bin/fleetvet" check -o github "${words[@]}"
