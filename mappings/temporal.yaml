# Temporal's workflow service, with payloads as plain JSON. The server describes itself, so no spec is needed:
#
#   rpc2mcp serve --target grpc://127.0.0.1:7233 --mapping mappings/temporal.yaml
#
# TEMPORAL_NAMESPACE chooses the namespace.
version: 1
# Only the tools below are offered. To let search find every other method too, remove `include`,
# and add `listed: true` to each tool that should stay in the list.
include: []

defaults:
  fixed: { body.namespace: "${TEMPORAL_NAMESPACE:-default}" }
  rest: drop

tools:
  start_workflow:
    operation: temporal.api.workflowservice.v1.WorkflowService/StartWorkflowExecution
    description: Start a workflow and return its run id. It fails if a workflow with this id is already running.
    examples: [{ workflow_id: order-1001, workflow_type: ShipOrder, task_queue: shipping, input: { order: 1001 } }]
    args:
      workflow_id: { to: body.workflow_id, required: true, description: "Your own id for it, such as an order number." }
      workflow_type: { to: body.workflow_type.name, required: true, description: The name that workers know it by. }
      task_queue: { to: body.task_queue.name, required: true, description: The queue that its workers poll. }
      input: { to: "body.input.payloads[0].data", type: json, description: The workflow's argument if it takes one. }
      timeout: { to: body.workflow_execution_timeout, description: "The longest it may run, such as 30m or 2h." }
    fixed:
      body.input.payloads[].metadata.encoding: json/plain
      body.identity: rpc2mcp
      body.request_id: { generate: uuid }
    encode: &jsonInput
      body.input.payloads[].data: json
      body.input.payloads[].metadata.encoding: base64
    result:
      select: "{run_id: run_id}"

  list_workflows:
    operation: temporal.api.workflowservice.v1.WorkflowService/ListWorkflowExecutions
    description: List workflows, newest first. A change may take a moment to show here.
    readOnly: true
    args:
      query:
        to: body.query
        description: A filter such as ExecutionStatus = 'Running' AND WorkflowType = 'ShipOrder'.
    fixed: { body.page_size: 50 }
    paginate: { items: executions, next: next_page_token, into: body.next_page_token, max: 50 }
    result:
      # Memos and search attributes hold a business's own data, and stay out of a caller's reach.
      select: "[].merge(@, {memo: `null`, search_attributes: `null`})"
      view: "[].{workflow_id: execution.workflow_id, run_id: execution.run_id, type: type.name, status: status, started: start_time}"

  describe_workflow:
    operation: temporal.api.workflowservice.v1.WorkflowService/DescribeWorkflowExecution
    description: Get the status of a workflow and the activities that it is waiting for.
    readOnly: true
    args: &execution
      workflow_id: { to: body.execution.workflow_id, required: true, description: The id that it was started with. }
      run_id: { to: body.execution.run_id, description: One of its runs. The latest by default. }
    result:
      select: >-
        {workflow_execution_info: merge(workflow_execution_info, {memo: `null`, search_attributes: `null`}),
        execution_config: execution_config.merge(@, {user_metadata: `null`}), pending_children: pending_children,
        pending_activities: pending_activities[].{activity_id: activity_id, activity_type: activity_type, state: state,
        attempt: attempt, last_started_time: last_started_time, last_failure: last_failure.{message: message}}}
      view: >-
        {run_id: workflow_execution_info.execution.run_id, type: workflow_execution_info.type.name,
        status: workflow_execution_info.status, started: workflow_execution_info.start_time,
        closed: workflow_execution_info.close_time, task_queue: execution_config.task_queue.name,
        pending_activities: pending_activities[].{type: activity_type.name, attempt: attempt, last_failure: last_failure.message}}

  get_workflow_history:
    operation: temporal.api.workflowservice.v1.WorkflowService/GetWorkflowExecutionHistory
    description: Read the events of a workflow, oldest first, with its inputs, signals and results as JSON.
    readOnly: true
    args: *execution
    paginate: { items: history.events, next: next_page_token, into: body.next_page_token, max: 200 }
    result:
      decode: { "**.payloads[].data": json }
      # Each kind of event keeps its details under a key of its own, hence the wildcards. No view: headers may hold tokens.
      select: >-
        [].{id: event_id, time: event_time, type: event_type,
        name: (*.signal_name | [0]) || (*.activity_type.name | [0]) || (*.workflow_type.name | [0]),
        payloads: (*.[input, result][].payloads[].data), reason: (*.failure.message | [0]) || (*.reason | [0])}

  signal_workflow:
    operation: temporal.api.workflowservice.v1.WorkflowService/SignalWorkflowExecution
    description: Send a named signal to a running workflow.
    args:
      workflow_id: &workflowId
        to: body.workflow_execution.workflow_id
        required: true
        description: The id that it was started with.
      signal: { to: body.signal_name, required: true, description: The signal's name. }
      input: { to: "body.input.payloads[0].data", type: json, description: The signal's argument if it takes one. }
    fixed:
      body.input.payloads[].metadata.encoding: json/plain
      body.identity: rpc2mcp
      body.request_id: { generate: uuid }
    encode: *jsonInput
    result:
      select: "{signalled: `true`}"

  terminate_workflow:
    operation: temporal.api.workflowservice.v1.WorkflowService/TerminateWorkflowExecution
    description: Stop a running workflow at once. It gets no chance to clean up.
    confirm: "Terminate the workflow {workflow_id}?"
    args:
      workflow_id: *workflowId
      reason: { to: body.reason, required: true, description: Why. It is recorded in the history. }
    fixed: { body.identity: rpc2mcp }
    result:
      select: "{terminated: `true`}"

  restart_workflow:
    description: Run a workflow again from its start, with the same type, queue and input. A run that is still going is terminated first.
    confirm: "Restart the workflow {workflow_id}? A run that is still going is terminated."
    args:
      workflow_id:
        to:
          - latest.body.execution.workflow_id
          - started.body.execution.workflow_id
          - stop.body.workflow_execution.workflow_id
          - start.body.workflow_id
        required: true
        description: The id that it was started with.
      reason: { to: stop.body.reason, required: true, description: Why. It is recorded if a run is terminated. }
    steps:
      - name: latest
        operation: temporal.api.workflowservice.v1.WorkflowService/DescribeWorkflowExecution
        result: { select: workflow_execution_info }
      - name: started
        operation: temporal.api.workflowservice.v1.WorkflowService/GetWorkflowExecutionHistory
        fixed: { body.execution.run_id: &run { from: steps.latest.execution.run_id }, body.maximum_page_size: 1 }
        result: { select: "history.events[0].workflow_execution_started_event_attributes" }
      - name: stop
        operation: temporal.api.workflowservice.v1.WorkflowService/TerminateWorkflowExecution
        when: "steps.latest.status == 'WORKFLOW_EXECUTION_STATUS_RUNNING'"
        fixed: { body.workflow_execution.run_id: *run, body.identity: rpc2mcp }
      - name: start
        operation: temporal.api.workflowservice.v1.WorkflowService/StartWorkflowExecution
        fixed:
          body.workflow_type: { from: steps.started.workflow_type }
          body.task_queue: { from: steps.started.task_queue }
          body.input: { from: "steps.started.input || `{}`" }
          body.workflow_execution_timeout: { from: "steps.started.workflow_execution_timeout || '0s'" }
          body.identity: rpc2mcp
          body.request_id: { generate: uuid }
    result:
      select: >-
        {run_id: steps.start.run_id, former_run_id: steps.latest.execution.run_id, terminated: steps.stop != `null`}
