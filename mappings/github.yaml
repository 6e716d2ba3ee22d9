# GitHub's files and issues. Files are plain text, and an issue in a list is one short line.
#
#   rpc2mcp serve --spec api.github.com.json --mapping mappings/github.yaml \
#     --header "Authorization: Bearer $GITHUB_TOKEN"
version: 1
# Only the tools below are offered. To let search find every other operation too, remove `include`,
# and add `listed: true` to each tool that should stay in the list.
include: []

defaults:
  args:
    owner: { to: path.owner, description: The user or organisation that owns the repository. }
    repo: { to: path.repo, description: The name of the repository. }
  encode: { path.path: slashes }
  rest: drop
  result:
    error: "{message: message, errors: errors}"

tools:
  read_file:
    operation: repos/get-content
    description: >-
      Read a file's text and its sha, or list a folder. The content of a binary file is base64,
      and that of a file over 1 MB is empty.
    args:
      path: { to: path.path, default: /, description: "Such as docs/intro.md, or / for the root folder." }
      ref: { to: query.ref, description: "A branch, tag or commit. Default: the default branch." }
    result:
      decode: { content: base64 }
      # No view: the link to a private file holds a token.
      select: >-
        type(@) == 'array' && [].{path: path, type: type, size: size}
        || {path: path, sha: sha, size: size, content: content}

  write_file:
    operation: repos/create-or-update-file-contents
    description: Create a text file, or replace one, in one commit.
    confirm: false # Git keeps the old text.
    examples: [{ owner: ada, repo: notes, path: docs/intro.md, content: "# Intro", message: Add an intro }]
    args:
      path: { to: path.path, description: "From the repository's root. Missing folders are created." }
      content: { to: body.content, description: The whole text of the file. }
      message: { to: body.message, description: The commit message. }
      branch: { to: body.branch, description: "The branch to commit to. Default: the default branch." }
      sha: { to: body.sha, description: "To replace a file, the sha that read_file gave. Leave out for a new file." }
    encode: { body.content: base64 }
    result:
      select: "{path: content.path, sha: content.sha, commit: commit.sha, url: content.html_url}"

  list_issues:
    operation: issues/list-for-repo
    description: List a repository's issues, newest first, without their text. Pull requests are left out.
    args:
      state: { to: query.state, description: Which issues to list. }
      labels: { to: query.labels, description: Only issues with all of these label names. }
      assignee: { to: query.assignee, description: "A user name, none, or * for anyone." }
      updated_since: { to: query.since, description: "An ISO 8601 time, such as 2026-01-31T09:30:00Z." }
    encode: { query.labels: csv }
    fixed: { query.per_page: 100 }
    # GitHub counts a pull request as an issue. A page may hold nothing else, so they are dropped after paging.
    paginate: { by: link, max: 200 }
    result:
      select: "[?!pull_request]"
      view: >-
        [].{number: number, title: title, state: state, author: user.login,
        labels: labels[].name, comments: comments, updated: updated_at}

  get_issue:
    operation: issues/get
    description: Read one issue with its text. list_comments gives the discussion.
    args:
      number: &number { to: path.issue_number, description: The issue's number in its repository. }
    result:
      view: >-
        {number: number, title: title, state: state, author: user.login, labels: labels[].name,
        assignees: assignees[].login, comments: comments, created: created_at, body: body, url: html_url}

  create_issue:
    operation: issues/create
    description: Open an issue in a repository.
    args:
      title: { to: body.title, type: string, description: A one-line summary. }
      body: { to: body.body, description: "The details, in Markdown." }
      labels: { to: body.labels, type: array, items: { type: string }, description: Label names. }
      assignees: { to: body.assignees, description: User names. }
    result:
      select: "{number: number, url: html_url}"

  list_comments:
    operation: issues/list-comments
    description: Read the comments on an issue or pull request, oldest first.
    args:
      number: *number
    fixed: { query.per_page: 100 }
    paginate: { by: link, max: 100 }
    result:
      view: "[].{author: user.login, created: created_at, body: body}"

  add_comment:
    operation: issues/create-comment
    description: Comment on an issue or pull request.
    args:
      number: *number
      body: { to: body.body, description: "The comment, in Markdown." }
    result:
      select: "{id: id, url: html_url}"
