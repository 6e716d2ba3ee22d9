# yaml-language-server: $schema=../schemas/test.schema.json
# Run with `rpc2mcp test mappings/gitea.test.yaml` and the flags that gitea.yaml gives for `serve`.
version: 1
tests:
  - name: a file comes as text
    tool: read_file
    args: { owner: ada, repo: notes, path: docs/intro.md }
    replies: [{ body: { path: docs/intro.md, sha: f00d, content: IyBJbnRybw== } }]
    sent: "[0].path.filepath == 'docs/intro.md'"
    result: "content == '# Intro'"

  - name: issues are gathered until a page is empty
    tool: list_issues
    args: { owner: ada, repo: notes, labels: [bug, docs] }
    replies: [{ body: [{ number: 2 }] }, { body: [{ number: 1 }] }, { body: [] }]
    sent: ["[].query.page == `[1, 2, 3]`", "[0].query.labels == 'bug,docs'"]
    result: "[].number == `[2, 1]`"

  - name: an unknown issue is an error
    tool: get_issue
    args: { owner: ada, repo: notes, number: 99 }
    replies: [{ status: 404, body: { message: not found } }]
    fails: not found

  - name: a change starts from the default branch
    tool: propose_change
    args: { owner: ada, repo: notes, branch: intro, path: intro.md, content: "# Intro", title: Add an intro }
    replies:
      - body: { default_branch: trunk }
      - { status: 201, body: { name: intro } }
      - { status: 201, body: { commit: { sha: f00d } } }
      - { status: 201, body: { number: 3, head: { ref: intro, sha: f00d }, base: { ref: trunk } } }
    sent:
      - "[].operation == ['repoGet', 'repoCreateBranch', 'repoCreateFile', 'repoCreatePullRequest']"
      - "[1].body.old_ref_name == 'trunk' && [2].body.content == 'IyBJbnRybw==' && [3].body.base == 'trunk'"
    result: number == `3`
