version: 1
services:
  orders:
    spec: ../cluster/orders.openapi.yaml
    mapping: ../cluster/orders.mapping.yaml
    target: ${ORDERS_URL}
toolsets:
  lookup: { include: ["orders_*"], readOnly: true }
  changes: { include: [orders_add_note, orders_cancel_order] }
server:
  auth:
    tokens:
      assistant: ${ASSISTANT_TOKEN}
