version: 1
services:
  orders:
    # A running service usually serves this at its own address, with ?wsdl.
    spec: orders.wsdl
    target: ${ORDERS_TARGET:-http://127.0.0.1:8080}
    auth:
      usernameToken: { user: assistant, password: "${ORDERS_PASSWORD}", digest: true }
    prefix: ""
    mapping: orders.mapping.yaml
