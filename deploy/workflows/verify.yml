# Judges every pull request, from any author, into the job's summary. It needs no model and no secret, and writes nothing.
name: autonom verify

on: pull_request

permissions:
  contents: read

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
