version: 1
tools:
  create_index:
    operation: indexes.create
    wait: &task
      operation: tasks.get
      with: { path.taskUid: { from: reply.taskUid } }
      until: status == 'succeeded'
      failed: status == 'failed'
      every: 100ms
    result: &details { select: details, error: error }
  add_csv:
    operation: indexes.documents.add
    contentType: text/csv
    args: { csv: body }
    wait: *task
    result: *details
  remove_documents:
    operation: indexes.documents.removeBatch
    args: { ids: body }
    wait: *task
    result: *details
  search:
    operation: indexes.documents.search
    result: { select: hits }
