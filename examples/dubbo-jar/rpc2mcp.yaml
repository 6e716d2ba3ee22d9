version: 1
services:
  stock:
    target: ${DUBBO_TARGET:-zookeeper://127.0.0.1:2181}
    # In place of the folder, a sources jar does as well.
    spec: [stock-api.jar, src]
    dubbo: { version: 1.0.0, group: retail }
    prefix: ""
    mapping: stock.mapping.yaml
