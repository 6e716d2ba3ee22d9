version: 1
services:
  orders:
    spec: orders.openapi.yaml
    target: ${ORDERS_URL}
    mapping: orders.mapping.yaml
server:
  # Every replica has the same secret, so any of them accepts a job handle.
  secret: ${RPC2MCP_SECRET}
  # A Redis URL. Through it, replicas share confirmations, tasks and unfinished steps.
  store: ${RPC2MCP_STORE:-embedded}
  # A session lives in one process, and round robin would not bring its client back there.
  sessions: false
  auth:
    tokens:
      assistant: ${ASSISTANT_TOKEN}
  publicUrl: ${PUBLIC_URL:-http://localhost:8080}
  handleAfter: ${HANDLE_AFTER:-50s}
  drainDelay: ${DRAIN_DELAY:-0s}
