# yaml-language-server: $schema=../schemas/test.schema.json
# Run with `rpc2mcp test mappings/stripe.test.yaml` and the flags that stripe.yaml gives for `serve`.
version: 1
tests:
  - name: a page starts after the last customer, and times are ISO 8601
    tool: list_customers
    args: { created_since: "2024-01-01T00:00:00Z" }
    replies:
      - body: { data: [{ id: cus_2, created: 1704153600 }], has_more: true }
      - body: { data: [{ id: cus_1, created: 1704067200 }], has_more: false }
    sent: ["[0].query.created.gte == `1704067200`", "[1].query.starting_after == 'cus_2'"]
    result: ["[].id == ['cus_2', 'cus_1']", "starts_with([1].created, '2024-01-01T00:00:00')"]

  - name: a refund has an idempotency key
    tool: refund_payment
    args: { payment: pi_1, amount: 1250 }
    replies: [{ body: { id: re_1, status: succeeded, amount: 1250, currency: usd } }]
    sent: ['[0].header."Idempotency-Key"', "[0].body.amount == `1250` && [0].body.reason == 'requested_by_customer'"]
    result: status == 'succeeded'

  - name: a refund of nothing is not sent
    tool: refund_payment
    args: { payment: pi_1, amount: 0 }
    replies: []
    fails: amount
