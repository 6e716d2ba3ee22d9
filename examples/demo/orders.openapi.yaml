openapi: 3.1.0
info:
  title: Order centre
  version: 2.3.17
  description: Java methods behind an HTTP gateway. A body lists the method's parameters, and every reply is HTTP 200.
paths:
  /AuthFacade/login:
    post:
      operationId: login
      requestBody:
        content:
          application/json:
            schema:
              type: array
              minItems: 2
              prefixItems: [{ title: account, type: string }, { title: password, type: string }]
      responses: &result
        "200":
          description: Result<T>
          content: { application/json: { schema: { $ref: "#/components/schemas/Result" } } }
  /OrderFacade/createOrder:
    post:
      operationId: createOrder
      requestBody:
        content:
          application/json:
            schema:
              type: array
              minItems: 2
              prefixItems:
                - $ref: "#/components/schemas/CallContext"
                - $ref: "#/components/schemas/CreateOrderDTO"
      responses: *result
  /OrderFacade/getOrder:
    post:
      operationId: getOrder
      requestBody:
        content:
          application/json:
            schema:
              type: array
              minItems: 2
              prefixItems: [{ $ref: "#/components/schemas/CallContext" }, { title: orderNo, type: string }]
      responses: *result
  /OrderFacade/queryOrders:
    post:
      operationId: queryOrders
      requestBody:
        content:
          application/json:
            schema:
              type: array
              minItems: 3
              prefixItems:
                - $ref: "#/components/schemas/CallContext"
                - $ref: "#/components/schemas/OrderQuery"
                - $ref: "#/components/schemas/PageParam"
      responses: *result
  /OrderFacade/cancelOrder:
    post:
      operationId: cancelOrder
      requestBody:
        content:
          application/json:
            schema:
              type: array
              minItems: 2
              prefixItems: [{ $ref: "#/components/schemas/CallContext" }, { title: orderNo, type: string }]
      responses: *result
  /ExportFacade/submitTask:
    post:
      operationId: submitTask
      requestBody:
        content:
          application/json:
            schema:
              type: array
              minItems: 2
              prefixItems:
                - $ref: "#/components/schemas/CallContext"
                - $ref: "#/components/schemas/OrderQuery"
      responses: *result
  /ExportFacade/getTask:
    post:
      operationId: getTask
      requestBody:
        content:
          application/json:
            schema:
              type: array
              minItems: 2
              prefixItems: [{ $ref: "#/components/schemas/CallContext" }, { title: taskId, type: integer }]
      responses: *result
components:
  schemas:
    CallContext:
      type: object
      required: [appCode]
      properties:
        appCode: { type: string }
    CreateOrderDTO:
      type: object
      required: [buyer, lines, shipType]
      properties:
        buyer:
          type: object
          required: [name, contact]
          properties:
            name: { type: string }
            contact:
              type: object
              required: [mobile, address]
              properties:
                mobile: { type: string }
                address:
                  type: object
                  required: [cityName]
                  properties:
                    cityName: { type: string }
        lines:
          type: array
          minItems: 1
          items:
            type: object
            required: [item, num]
            properties:
              item:
                type: object
                required: [skuCode]
                properties:
                  skuCode: { type: string }
              num: { type: integer }
        shipType: { type: integer, description: see ShipTypeEnum }
        expectTime: { type: string }
        extInfo: { type: string }
    OrderQuery:
      type: object
      properties:
        status: { type: integer, description: see OrderStatusEnum }
        gmtCreateBegin: { type: string }
    PageParam:
      type: object
      required: [pageNo, pageSize]
      properties:
        pageNo: { type: integer }
        pageSize: { type: integer, maximum: 20 }
    Result:
      type: object
      properties:
        success: { type: boolean }
        errorCode: { type: [string, "null"] }
        errorMsg: { type: [string, "null"] }
        data: {}
