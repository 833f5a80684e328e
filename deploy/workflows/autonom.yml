# autonom with no server. It needs two things in the repository's settings:
#   - the secret ANTHROPIC_API_KEY. Add it under Dependabot's secrets too, or its bumps are analysed without a model;
#   - Actions → General → "Allow GitHub Actions to create and approve pull requests". autonom approves nothing.
name: autonom

on:
  issues:
    types: [labeled, unlabeled, closed]
  issue_comment:
    types: [created]
  pull_request:
    types: [opened, reopened, synchronize, labeled, closed]
  pull_request_review:
    types: [submitted]
  # For `schedules:` in the config, and for whatever started no job, such as CI's result.
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  autonom:
    name: autonom job # by this name autonom tells it from your CI
    # This only saves minutes. autonom itself decides who may ask for what.
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' ||
      (github.event_name == 'issues' && (contains(github.event.issue.labels.*.name, 'autonom') || github.event.label.name == 'autonom')) ||
      (github.event_name == 'issue_comment' && github.event.sender.type != 'Bot' &&
        (contains(github.event.comment.body, '/auto') || contains(github.event.comment.body, '@autonom') ||
          github.event.issue.user.type == 'Bot' || contains(github.event.issue.labels.*.name, 'autonom'))) ||
      (github.event.pull_request.head.repo.full_name == github.repository && github.event.pull_request.user.type == 'Bot' &&
        (github.event.action != 'labeled' || github.event.label.name == 'autonom'))
    # Give it no `concurrency`, under which GitHub cancels jobs that wait. autonom's jobs take turns by themselves.
    runs-on: ubuntu-latest
    timeout-minutes: 360 # for all waiting runs together; `limits.time` bounds each
    permissions:
      contents: write # its branches, and its state under refs/autonom/
      issues: write
      pull-requests: write
      checks: write
      statuses: read
      actions: read # the log of a failed job
    steps:
      # Set up your own toolchains here. No checkout is needed.
      - uses: OWNER/autonom@main # better, a release's tag or commit, which starts in seconds
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
