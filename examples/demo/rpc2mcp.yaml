# `rpc2mcp demo --services` starts both services and prints the values of these variables.
version: 1
services:
  orders:
    spec: orders.openapi.yaml
    mapping: orders.mapping.yaml
    target: ${ORDERS_TARGET}
    prefix: ""
    auth:
      login:
        operation: login
        with: { "body[0]": assistant, "body[1]": "${ORDERS_PASSWORD}" }
        set: { header.X-Auth-Token: { from: reply.data.token } }
        expired: errorCode == 'NOT_LOGGED_IN'
  warehouse:
    spec: warehouse.proto
    mapping: warehouse.mapping.yaml
    target: ${WAREHOUSE_TARGET}
    prefix: ""
