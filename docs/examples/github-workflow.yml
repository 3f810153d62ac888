# Copy this file to .github/workflows/rsclf.yml, and fill in RSCLF_GIT_URL below. It expects:
#   benchmark.yaml     your config
#   baseline/          the files that `rsclf check --accept` wrote for a run that you accept
name: Classifier results

on:
  pull_request:
  push:
    branches: [main]

env:
  # Where to install rsclf from. It is written here, and not in a repository variable, because
  # those are empty in a pull request from a fork.
  RSCLF_GIT_URL: https://HOST/OWNER/rsclf.git@TAG_OR_COMMIT

permissions:
  contents: read

defaults:
  run:
    shell: bash # Naming the shell turns on pipefail, so that tee cannot hide a failed check.

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install rsclf
        run: pip install "git+$RSCLF_GIT_URL"

      # Status 1 means that a method failed. The check reports that too, and in more detail.
      - name: Run the benchmark
        run: rsclf bench benchmark.yaml --out results/current || test $? -eq 1

      - name: Compare with the baseline
        run: >
          rsclf check results/current --baseline baseline --junit results/check.xml
          | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Keep the report
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: rsclf-results
          path: results/
