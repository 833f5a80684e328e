name: autonom
description: Turn a labelled issue or a dependency bump into a draft pull request that code has checked, or verify any pull request.
branding: {icon: check-circle, color: gray-dark}

inputs:
  mode:
    description: '"work" handles labels, bumps, answers, reviews and schedules. "verify" runs the gate on the pull request.'
    default: work
  anthropic-api-key:
    description: The key for Claude Code. In verify, only the exam needs one.
  anthropic-workspace-id:
    description: The workspace, if that key is not scoped to one.
  openai-api-key:
    description: The key for Codex.
  builder:
    description: claude or codex. By default, the one whose key is given.
  model:
    description: The builder's model. By default, its own choice.
  allowed-models:
    description: The models that `model` in the config may choose instead, separated by commas.
  github-token:
    description: The job's token, or an App's, whose pushes also start CI.
    default: ${{ github.token }}
  bot-login:
    description: The account of that token, if it is an App's, such as my-app[bot].
  fail-on-review:
    description: In verify, whether the job fails for all that is not "Verified". Otherwise it fails only if the gate does.
    default: "false"

outputs:
  verdict:
    description: The verdict of the job's last run. It is empty if there was none.
    value: ${{ steps.autonom.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Download autonom's release
      id: download
      shell: bash
      env:
        AUTONOM_MODE: ${{ inputs.mode }}
        AUTONOM_HAS_KEY: ${{ inputs.anthropic-api-key != '' || inputs.openai-api-key != '' }}
        AUTONOM_ACTION_REPOSITORY: ${{ github.action_repository }}
        AUTONOM_ACTION_REF: ${{ github.action_ref }}
        AUTONOM_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: '"$GITHUB_ACTION_PATH/deploy/action/download"'
    - name: Restore an earlier build
      id: restore
      if: steps.download.outputs.cache-key != ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.download.outputs.cache-key }}
        path: ${{ runner.temp }}/autonom-tools/bin/autonom
    - name: Install the sandbox and the builder, and build autonom if it is missing
      shell: bash
      env:
        AUTONOM_BUILDER: ${{ (inputs.mode == 'work' || inputs.anthropic-api-key != '' || inputs.openai-api-key != '') && (inputs.builder || (inputs.anthropic-api-key != '' && 'claude') || (inputs.openai-api-key != '' && 'codex')) || '' }}
      run: '"$GITHUB_ACTION_PATH/deploy/action/install"'
    - name: Keep the build
      if: steps.download.outputs.cache-key != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.download.outputs.cache-key }}
        path: ${{ runner.temp }}/autonom-tools/bin/autonom
    - name: Run autonom
      id: autonom
      shell: bash
      env:
        AUTONOM_MODE: ${{ inputs.mode }}
        AUTONOM_FAIL_ON_REVIEW: ${{ inputs.fail-on-review }}
        AUTONOM_BUILDER: ${{ inputs.builder || (inputs.anthropic-api-key == '' && inputs.openai-api-key != '' && 'codex') || '' }}
        AUTONOM_MODEL: ${{ inputs.model }}
        AUTONOM_ALLOWED_MODELS: ${{ inputs.allowed-models }}
        AUTONOM_BOT_LOGIN: ${{ inputs.bot-login }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        ANTHROPIC_WORKSPACE_ID: ${{ inputs.anthropic-workspace-id }}
        OPENAI_API_KEY: ${{ inputs.openai-api-key }}
      run: exec "$GITHUB_ACTION_PATH/deploy/action/run"
