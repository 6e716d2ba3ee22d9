# The tools, resources and prompts that the suite asks for, as far as a mapping can give them.
version: 1
include: []
tools:
  test_simple_text: { operation: text }
  test_image_content: { operation: image }
  test_audio_content: { operation: audio }
  test_embedded_resource: { operation: document }
  test_error_handling: { operation: failure }
  test_tool_with_progress:
    operation: steps
    stream: { progress: percent, total: 100 }
  read_record: { operation: record }
  test_streaming_elicitation: { operation: text, confirm: true }
  test_logging_tool: { operation: text }
  test_trigger_tool_change: { operation: change }
  test_trigger_prompt_change: { operation: change }
  test_input_required_result_elicitation: { operation: text, confirm: true }
  test_input_required_result_request_state: { operation: text, confirm: true }
  test_input_required_result_tampered_state: { operation: text, confirm: true }
  greet: { operation: greet }
  slow_compute: { operation: compute }
  failing_job: { operation: slowFailure }
resources:
  "test://static-text": test_simple_text
  "test://static-binary": test_image_content
  "test://template/{id}/data": read_record
prompts:
  test_simple_prompt: { description: A prompt without arguments., text: This is a simple prompt for testing. }
  test_prompt_with_arguments:
    description: A prompt with two arguments.
    args: [arg1, arg2]
    text: "Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"
