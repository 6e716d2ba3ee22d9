# For .github/workflows/ of a repository that has rpc2mcp.yaml, rpc2mcp.lock.json and rpc2mcp.test.yaml,
# and rpc2mcp in its package.json.
name: MCP tools
on: pull_request

permissions:
  contents: read
  pull-requests: write
  security-events: write

jobs:
  tools:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci

      - name: Check the mappings
        run: npx --no -- rpc2mcp check --format sarif > rpc2mcp.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: rpc2mcp.sarif

      # The tests bring their own replies, so this needs no service and no secret.
      - name: Test the tools
        run: npx --no -- rpc2mcp test

      # The base branch's lock also shows the changes that this pull request accepts. Exit 1 only means that some break.
      - name: Describe the changes
        run: |
          git show "origin/$GITHUB_BASE_REF:rpc2mcp.lock.json" > base.lock.json || cp rpc2mcp.lock.json base.lock.json
          npx --no -- rpc2mcp diff --lock base.lock.json --format markdown > changes.md || test $? -eq 1
      - name: Comment on the pull request
        if: ${{ !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh pr comment ${{ github.event.number }} --body-file changes.md --edit-last --create-if-none

      - name: Refuse breaking changes that the lock has not accepted
        run: npx --no -- rpc2mcp diff
