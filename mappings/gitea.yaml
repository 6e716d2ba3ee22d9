# Gitea's repositories, files, pull requests and issues: 13 tools in place of more than 450 operations.
#
#   rpc2mcp serve --spec http://127.0.0.1:3000/swagger.v1.json --target http://127.0.0.1:3000 \
#     --mapping mappings/gitea.yaml --header "Authorization: Bearer $GITEA_TOKEN"
version: 1
# Only the tools below are offered. To let search find every other operation too, remove `include`,
# and add `listed: true` to each tool that should stay in the list.
include: []

defaults:
  args:
    owner: { to: path.owner, description: The user or organisation that owns the repository. }
    repo: { to: path.repo, description: The name of the repository. }
  encode: { path.filepath: slashes, body.content: base64 }
  rest: drop
  result:
    error: message

tools:
  find_repositories:
    operation: repoSearch
    description: Find repositories by a word in their name or description, most recently updated first.
    args:
      query: { to: query.q, description: Leave out to list every repository that you can see. }
    fixed: { query.includeDesc: true, query.sort: updated, query.order: desc, query.limit: 50 }
    paginate: { items: data, by: page, into: query.page, max: 50 }
    result:
      # A user's record holds their email address, so only their login can be selected.
      select: "[].merge(@, {owner: owner.{login: login}, parent: parent.{full_name: full_name}, repo_transfer: `null`})"
      view: "[].{owner: owner.login, repo: name, description: description, default_branch: default_branch}"

  create_repository:
    operation: createCurrentUserRepo
    description: Create a repository in your own account, with a README on its default branch.
    args:
      name: { to: body.name, required: true, description: "Letters, digits, dots, dashes and underscores." }
      description: { to: body.description, description: One line on what it holds. }
      private: { to: body.private, default: true, description: Whether only you and collaborators can see it. }
    fixed: { body.auto_init: true, body.readme: Default }
    result:
      select: "{owner: owner.login, repo: name, private: private, default_branch: default_branch, url: html_url}"

  read_file:
    operation: repoGetContents
    description: Read a file's text and its sha, or list a folder. The content of a binary file is base64.
    args:
      path: { to: path.filepath, description: "From the repository's root, such as docs/intro.md." }
      ref: &ref { to: query.ref, description: "A branch, tag or commit. Default: the default branch." }
    result:
      decode: { content: base64 }
      select: >-
        type(@) == 'array' && [].{path: path, type: type, size: size}
        || {path: path, sha: sha, content: content}

  list_files:
    operation: repoGetContentsList
    description: List the files and folders at the root of a repository. read_file lists any other folder.
    args:
      ref: *ref
    result:
      view: "[].{path: path, type: type, size: size}"

  create_file:
    operation: repoCreateFile
    description: Add a text file to a repository, in one commit. It fails if the file exists; use update_file then.
    examples: [{ owner: ada, repo: notes, path: docs/intro.md, content: "# Intro", message: Add an intro }]
    args: &file
      path: { to: path.filepath, description: "From the repository's root. Missing folders are created." }
      content: { to: body.content, description: The whole text of the file. }
      message: { to: body.message, description: The commit message. }
      branch: { to: body.branch, description: "The branch to commit to. Default: the default branch." }
    result: &commit
      select: "{path: content.path, sha: content.sha, commit: commit.sha, url: content.html_url}"

  update_file:
    operation: repoUpdateFile
    description: Replace the text of a file, in one commit. It fails if the file has changed since it was read.
    confirm: false # Git keeps the old text.
    args:
      <<: *file
      sha: { to: body.sha, required: true, description: The sha that read_file gave for the version being replaced. }
    result: *commit

  propose_change:
    description: Propose a new or changed text file for review. It makes a branch, commits the file and opens a pull request.
    examples: [{ owner: ada, repo: notes, branch: intro, path: docs/intro.md, content: "# Intro", title: Add an intro }]
    args:
      branch:
        to: [branch.body.new_branch_name, add.body.branch, change.body.branch, pull.body.head]
        description: A name for the new branch.
      path:
        to: [add.path.filepath, change.path.filepath]
        description: From the repository's root. Missing folders are created.
      content: { to: [add.body.content, change.body.content], description: The whole text of the file. }
      sha: { description: "To change a file that exists, the sha that read_file gave for it." }
      title:
        to: [pull.body.title, add.body.message, change.body.message]
        required: true
        description: One line for the pull request and its commit.
      body: { to: pull.body.body, description: "Why the change is needed, in Markdown." }
      base: { description: "The branch to start from and merge into. Default: the default branch." }
    steps:
      - name: repository
        operation: repoGet
        when: "!(args.base)"
      - name: branch
        operation: repoCreateBranch
        fixed: { body.old_ref_name: &base { from: args.base || steps.repository.default_branch } }
      - name: add
        operation: repoCreateFile
        when: "!(args.sha)"
      - name: change
        operation: repoUpdateFile
        when: args.sha
        destructive: false # Only the new branch changes.
        fixed: { body.sha: { from: args.sha } }
      - name: pull
        operation: repoCreatePullRequest
        fixed: { body.base: *base }
    result:
      select: "steps.pull.{number: number, branch: head.ref, base: base.ref, commit: head.sha, url: html_url}"

  list_issues:
    operation: issueListIssues
    description: List a repository's issues, newest first, without their text. Pull requests are left out.
    args:
      state: { to: query.state, default: open, description: Which issues to list. }
      query: { to: query.q, description: Words to search for. }
      labels: { to: query.labels, description: Only issues with these label names. }
      assignee: { to: query.assigned_by, description: Only issues assigned to this user. }
    encode: { query.labels: csv }
    fixed: { query.type: issues, query.limit: 50 }
    paginate: { by: page, into: query.page, max: 100 }
    result:
      select: >-
        [].merge(@, {user: user.{login: login}, assignee: assignee.{login: login}, assignees: assignees[].{login: login}})
      view: "[].{number: number, title: title, state: state, author: user.login, labels: labels[].name, comments: comments}"

  get_issue:
    operation: issueGetIssue
    description: Read one issue with its text. list_comments gives the discussion.
    args:
      number: &number { to: path.index, description: The issue's number in its repository. }
    result:
      select: >-
        merge(@, {user: user.{login: login}, assignee: assignee.{login: login}, assignees: assignees[].{login: login}})
      view: >-
        {number: number, title: title, state: state, author: user.login, labels: labels[].name,
        assignees: assignees[].login || `[]`, comments: comments, created: created_at, body: body, url: html_url}

  create_issue:
    operation: issueCreateIssue
    description: Open an issue in a repository.
    args:
      title: { to: body.title, required: true, description: A one-line summary. }
      body: { to: body.body, description: "The details, in Markdown." }
      assignees: { to: body.assignees, description: User names. }
    result: &issue
      select: "{number: number, title: title, state: state, url: html_url}"

  update_issue:
    operation: issueEditIssue
    description: Close, reopen, edit or reassign an issue. What you leave out stays as it is.
    confirm: false # Gitea keeps the history of an issue.
    idempotent: true
    args:
      number: *number
      state: { to: body.state, enum: [open, closed], description: The new state. }
      title: { to: body.title, description: The new title. }
      body: { to: body.body, description: "The new text, in Markdown." }
      assignees: { to: body.assignees, description: User names. They replace the present assignees. }
    result: *issue

  list_comments:
    operation: issueGetComments
    description: Read the comments on an issue or pull request, oldest first.
    args:
      number: *number
    result:
      select: "[].merge(@, {user: user.{login: login}})"
      view: "[].{author: user.login, created: created_at, body: body}"

  add_comment:
    operation: issueCreateComment
    description: Comment on an issue or pull request.
    args:
      number: *number
      body: { to: body.body, required: true, description: "The comment, in Markdown." }
    result:
      select: "{id: id, url: html_url}"
