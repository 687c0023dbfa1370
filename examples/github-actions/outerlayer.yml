# Copy to .github/workflows/. Records the tests' result as `e2e` on the pull request's item.
name: End-to-end tests

on: pull_request

permissions:
  contents: read

jobs:
  e2e:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The result is recorded at the head, so test the head and not GitHub's trial merge.
          ref: ${{ github.event.pull_request.head.sha }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The project has outerlayer-temporal among its dev dependencies, as the file that `npm pack` makes.
      - run: npm ci
      - id: tests
        run: npm test
      - name: Record the result
        # Runs for a fork or for Dependabot get no secrets.
        if: ${{ !cancelled() && steps.tests.outcome != 'skipped' && github.secret_source == 'Actions' }}
        env:
          OUTERLAYER_URL: ${{ vars.OUTERLAYER_URL }}
          OUTERLAYER_API_KEY: ${{ secrets.OUTERLAYER_API_KEY }}
          RESULT: ${{ steps.tests.outcome == 'success' && 'pass' || 'fail' }}
        run: node_modules/.bin/outerlayer emit e2e --result "$RESULT"
