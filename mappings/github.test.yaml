# yaml-language-server: $schema=../schemas/test.schema.json
# Run with `rpc2mcp test mappings/github.test.yaml` and the flags that github.yaml gives for `serve`.
version: 1
tests:
  - name: text is committed as base64
    tool: write_file
    args: { owner: ada, repo: notes, path: docs/intro.md, content: "# Intro", message: Add an intro }
    replies: [{ status: 201, body: { content: { path: docs/intro.md, sha: f00d }, commit: { sha: beef } } }]
    sent: "[0].body.content == 'IyBJbnRybw=='"
    result: commit == 'beef'

  - name: links are followed, and pull requests are left out
    tool: list_issues
    args: { owner: ada, repo: notes }
    replies:
      - headers: { link: '</repositories/1/issues?page=2>; rel="next"' }
        body: [{ number: 3 }, { number: 2, pull_request: { url: /pulls/2 } }]
      - body: [{ number: 1 }]
    sent: "[1].query.page == '2'"
    result: "[].number == `[3, 1]`"

  - name: a refusal gives its reasons
    tool: create_issue
    args: { owner: ada, repo: notes, title: Typo, assignees: [nobody] }
    replies: [{ status: 422, body: { message: Validation Failed, errors: [{ field: assignees }] } }]
    fails: assignees
