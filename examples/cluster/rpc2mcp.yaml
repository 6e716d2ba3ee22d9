version: 1
services:
  orders:
    spec: orders.openapi.yaml
    target: ${ORDERS_URL}
    mapping: orders.mapping.yaml
server:
  # Every replica has the same secret, so any of them accepts a confirmation or a job handle.
  secret: ${RPC2MCP_SECRET}
  # A session lives in one process, and round robin would not bring its client back there.
  sessions: false
  auth:
    tokens:
      assistant: ${ASSISTANT_TOKEN}
  publicUrl: ${PUBLIC_URL:-http://localhost:8080}
  # Under `drain` (25s), so that a replica which stops hands out a handle instead of aborting a wait.
  handleAfter: ${HANDLE_AFTER:-20s}
  drainDelay: ${DRAIN_DELAY:-0s}
