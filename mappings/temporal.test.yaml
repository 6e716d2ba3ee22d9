# yaml-language-server: $schema=../schemas/test.schema.json
# Run with `rpc2mcp test mappings/temporal.test.yaml` and the flags that temporal.yaml gives for `serve`.
version: 1
tests:
  - name: an input travels as a JSON payload
    tool: start_workflow
    args: { workflow_id: order-7, workflow_type: Ship, task_queue: shipping, input: { order: 7 } }
    replies: [{ body: { run_id: run-1 } }]
    sent: "[0].body.input.payloads[0].data == 'eyJvcmRlciI6N30='"
    result: run_id == 'run-1'

  - name: a workflow that is running cannot start again
    tool: start_workflow
    args: { workflow_id: order-7, workflow_type: Ship, task_queue: shipping }
    replies: [{ status: ALREADY_EXISTS, body: { message: Workflow execution is already running. } }]
    fails: already running

  - name: a run that has ended is not terminated before its restart
    tool: restart_workflow
    args: { workflow_id: order-7, reason: It failed. }
    replies:
      - body: { workflow_execution_info: { execution: { run_id: run-1 }, status: WORKFLOW_EXECUTION_STATUS_FAILED } }
      - body:
          history:
            events:
              - workflow_execution_started_event_attributes:
                  { workflow_type: { name: Ship }, task_queue: { name: shipping } }
      - body: { run_id: run-2 }
    sent: "length(@) == `3` && [2].body.workflow_type.name == 'Ship'"
    result: "run_id == 'run-2' && !terminated"
