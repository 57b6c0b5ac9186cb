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
        base=refs/remotes/origin/$GITHUB_BASE_REF
        has_merge_base() { git merge-base "$base" HEAD >/dev/null 2>&1; }
        fetch() { git fetch --quiet --no-tags "$@" origin "+refs/heads/$GITHUB_BASE_REF:$base" "$(git rev-parse HEAD)"; }
        fetch_base() {
          if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
            for more in 50 1000; do
              fetch --depth=$(($(git rev-list --count HEAD) + more)) || break
              if has_merge_base; then return; fi
            done
            fetch --unshallow
          else
            fetch
          fi
          has_merge_base
        }

        note=
        if [[ " ${words[*]} " =~ \ --(base|context|kubeconfig)[\ =] ]]; then
          : # the arguments say what runs today
        elif [[ -z $GITHUB_BASE_REF ]]; then
          note="this is not a pull request"
        elif fetch_base; then
          words=(--base "$base" "${words[@]}")
        else
          note="the base of the pull request could not be fetched"
        fi
        if [[ -n $note ]]; then
          note="Checked without a base, so every object counts as new: $note."
          echo "::notice title=fleetvet::$note"
          for i in "${!words[@]}"; do
            if [[ ${words[i]} == --only-new || ${words[i]} == --only-new=* ]]; then unset 'words[i]'; fi
          done
          trap 'printf "\n%s\n" "$note" >>"$GITHUB_STEP_SUMMARY"' EXIT
        fi
        "$RUNNER_TEMP/fleetvet-bin/fleetvet" check -o github --report "markdown=$GITHUB_STEP_SUMMARY" "${words[@]}"
