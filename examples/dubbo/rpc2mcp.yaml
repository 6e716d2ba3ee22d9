# Two versions of one Dubbo service on one port. Triple picks the provider by these two headers.
version: 1
services:
  stable:
    spec: greeter.proto
    target: ${DUBBO_TARGET:-grpc://127.0.0.1:50051}
    headers:
      tri-service-version: 1.0.0
      tri-service-group: shop
  next:
    spec: greeter.proto
    target: ${DUBBO_TARGET:-grpc://127.0.0.1:50051}
    headers:
      tri-service-version: 2.0.0
      tri-service-group: shop
