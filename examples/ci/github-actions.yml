# Copy this to .github/workflows/, and gate.sh to ci/. Commit suite.yaml, prompt.txt and baseline.json.
# Set the variable AFTERMATH_PACKAGE to what pip should install: the address of a wheel, or of a Git repository.
name: Agent release gate
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$AFTERMATH_PACKAGE"
        env:
          AFTERMATH_PACKAGE: ${{ vars.AFTERMATH_PACKAGE }}
      - run: >
          sh ci/gate.sh suite.yaml openai/gpt-6.2-sol --system prompt.txt
          --mediator none vtrm --gate vtrm --max-tokens 10000000
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: aftermath
          path: |
            result.json
            junit.xml
            report.html
