# yaml-language-server: $schema=../schemas/test.schema.json
# Run with `rpc2mcp test mappings/etcd.test.yaml` and the flags that etcd.yaml gives for `serve`.
version: 1
tests:
  - name: keys and values are text
    tool: get
    args: { key: colour }
    replies: [{ body: { kvs: [{ key: Y29sb3Vy, value: Ymx1ZQ==, mod_revision: "7" }] } }]
    sent: "[0].body.key == 'Y29sb3Vy'"
    result: kvs[0].value == 'blue'

  - name: a swap that fails gives the current value
    tool: compare_and_swap
    args: { key: colour, expected: red, value: green }
    replies: [{ body: { succeeded: false, responses: [{ response_range: { kvs: [{ value: Ymx1ZQ== }] } }] } }]
    sent: "[0].body.[compare[0].key, success[0].request_put.key] == ['Y29sb3Vy', 'Y29sb3Vy']"
    result: "!swapped && current == 'blue'"

  - name: a watch waits for the first change
    tool: watch
    args: { key: colour }
    replies:
      - body:
          - { created: true, events: [] }
          - { events: [{ type: Put, kv: { key: Y29sb3Vy, value: Ymx1ZQ== } }] }
    result: "[].events[].kv.value == ['blue']"
