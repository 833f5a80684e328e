# Runs the gate on every pull request, from any author. It needs no model and no secret, and writes nothing.
name: autonom verify

on:
  pull_request:
  merge_group:

permissions:
  contents: read
  issues: read # the issue that a pull request closes is its task
  pull-requests: read # replies that accept a finding, or ask for the exam

# A new push cancels the older run.
concurrency:
  group: autonom-verify-${{ github.ref }}
  cancel-in-progress: true

jobs:
  verify:
    name: autonom verify
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # Set up your own toolchains here. No checkout is needed.
      - uses: OWNER/autonom@main # better, a release's tag or commit, which starts in seconds
        with:
          mode: verify
          # Only for the exam, which runs when `verify.exam_for` or a reply `/autonom verify exam` asks for it:
          # anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
