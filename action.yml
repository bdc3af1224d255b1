name: launchbench
description: Fails a pull request that adds instructions to a CUDA call, and says why in one comment. It needs no GPU.

inputs:
  extras:
    description: The extras of launchbench to install.
    default: cu13
  config:
    description: The settings file, if it is not launchbench.toml at the root of the repository.
    default: ""
  name:
    description: Tells the comments of several jobs on one pull request apart.
    default: report
  token:
    description: A token that may write to pull requests. Only the step that comments gets it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: |
        command -v valgrind || { sudo apt-get update && sudo apt-get install --yes --no-install-recommends valgrind; }
        python3 -m venv "$RUNNER_TEMP/launchbench"
        "$RUNNER_TEMP/launchbench/bin/pip" install "${GITHUB_ACTION_PATH}[$EXTRAS]"
    # HEAD is the pull request merged into its base, which is the first parent.
    - name: Compare
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        ACCEPTED: ${{ contains(github.event.pull_request.labels.*.name, 'accepted-slowdown') && 'yes' || '' }}
      run: |
        export PATH="$RUNNER_TEMP/launchbench/bin:$PATH"
        echo "### launchbench could not compare this pull request. The job's log has the cause." >"$RUNNER_TEMP/launchbench.md"
        launchbench review HEAD^1 HEAD --markdown "$RUNNER_TEMP/launchbench.md" ${CONFIG:+--config "$CONFIG"} ${ACCEPTED:+--accepted}
    - name: Comment
      if: ${{ !cancelled() }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NAME: ${{ inputs.name }}
      run: |
        export PATH="$RUNNER_TEMP/launchbench/bin:$PATH"
        launchbench comment "$RUNNER_TEMP/launchbench.md" --name "$NAME"
