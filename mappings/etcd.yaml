# etcd v3 as a text key-value store. Its keys and values are bytes on the wire and plain text here.
#
#   rpc2mcp serve --spec node_modules/etcd3/proto/rpc.proto --target grpc://127.0.0.1:2379 --mapping mappings/etcd.yaml
#
# Enum values are spelled as in the protos of the npm package etcd3. etcd's own rpc.proto spells them in capitals.
version: 1
# Only the tools below are offered. To let search find every other method too, remove `include`,
# and add `listed: true` to each tool that should stay in the list.
include: []

tools:
  put:
    operation: etcdserverpb.KV/Put
    description: Store a text value under a key, replacing any earlier value.
    idempotent: true
    destructive: true
    examples: [{ key: config/colour, value: blue }]
    args:
      key: { to: body.key, required: true, description: The key. }
      value: { to: body.value, required: true, description: The text to store. }
    encode: { body.key: base64, body.value: base64 }
    rest: drop
    result:
      select: "{revision: header.revision}"

  get:
    operation: etcdserverpb.KV/Range
    description: Read the value of a key, or of every key in a range. The list is empty when nothing is stored there.
    readOnly: true
    examples: [{ key: config/colour }, { key: config/, range_end: config0 }]
    args:
      key: { to: body.key, required: true, description: "The key, or the first key of the range." }
      range_end:
        to: body.range_end
        description: The key after the last one wanted. For a prefix, raise its last character by one (config/ to config0).
      limit: { to: body.limit, default: 100, description: The most keys to return. }
    encode: { body.key: base64, body.range_end: base64 }
    rest: drop
    result:
      decode: { "kvs[].key": base64, "kvs[].value": base64 }
      view: "kvs[].{key: key, value: value, revision: mod_revision}"

  delete:
    operation: etcdserverpb.KV/DeleteRange
    description: Delete one key.
    idempotent: true
    args:
      key: { to: body.key, required: true, description: The key. }
    encode: { body.key: base64 }
    rest: drop
    result:
      select: "{deleted: deleted != '0'}"

  compare_and_swap:
    operation: etcdserverpb.KV/Txn
    description: >-
      Replace the value of a key only if it still is the expected one, in one atomic step.
      When it is not, nothing changes and the current value is returned.
    destructive: true
    examples: [{ key: config/colour, expected: blue, value: green }]
    args:
      key:
        to: ["body.compare[0].key", "body.success[0].request_put.key", "body.failure[0].request_range.key"]
        required: true
        description: The key.
      expected: { to: "body.compare[0].value", required: true, description: The value that the key must have now. }
      value: { to: "body.success[0].request_put.value", required: true, description: The new value. }
    fixed: { "body.compare[0].target": Value, "body.compare[0].result": Equal }
    encode: { body.**.key: base64, body.**.value: base64 }
    rest: drop
    result:
      decode: { "**.value": base64 }
      select: "{swapped: succeeded, current: responses[0].response_range.kvs[0].value}"

  watch:
    operation: etcdserverpb.Watch/Watch
    description: Wait up to 30 seconds for the next change to a key or a range. The list is empty if nothing changed.
    readOnly: true
    args:
      key: { to: body.create_request.key, required: true, description: "The key, or the first key of the range." }
      range_end: { to: body.create_request.range_end, description: The key after the last one to watch. }
      from_revision:
        to: body.create_request.start_revision
        description: Also report earlier changes, from this revision on. Pass the last revision seen plus one to miss nothing.
    encode: { body.create_request.key: base64, body.create_request.range_end: base64 }
    rest: drop
    stream: { where: events, max: 1, for: 30s }
    result:
      ok: "!canceled"
      error: "{reason: cancel_reason, oldest_revision: compact_revision}"
      decode: { "events[].kv.key": base64, "events[].kv.value": base64 }
      view: "[].events[].{type: type, key: kv.key, value: kv.value, revision: kv.mod_revision}"

  snapshot:
    operation: etcdserverpb.Maintenance/Snapshot
    description: >-
      Stream a full snapshot of the store, to prove that a backup can be taken. It reports progress in bytes
      and returns the snapshot's SHA-256, as base64; the data itself is not kept.
    readOnly: true
    stream: { remaining: remaining_bytes, keep: last }
    result:
      # etcd ends a snapshot with one message that holds only its checksum.
      select: "[-1].{sha256: blob}"
