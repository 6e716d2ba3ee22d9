# The same service as shop.proto.
openapi: 3.0.3
info: { title: Shop, version: "1" }
paths:
  /PlaceOrder:
    post:
      operationId: shopPlaceOrder
      description: Place an order.
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } } }
      responses:
        200: { description: OK, content: { application/json: { schema: { $ref: "#/components/schemas/Envelope" } } } }
  /ListOrders:
    post:
      operationId: shopListOrders
      description: List orders.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                cursor: { type: string }
                page: { type: integer, format: int32 }
                offset: { type: integer, format: int32 }
      responses:
        200: { description: OK, content: { application/json: { schema: { $ref: "#/components/schemas/Page" } } } }
  /StartExport:
    post:
      operationId: shopStartExport
      description: Start an export.
      requestBody: &task { content: { application/json: { schema: { $ref: "#/components/schemas/Task" } } } }
      responses: &taskReply
        200: { description: OK, content: { application/json: { schema: { $ref: "#/components/schemas/Task" } } } }
  /GetExport:
    post:
      operationId: shopGetExport
      description: Look at an export.
      requestBody: *task
      responses: *taskReply
  /BuildReport:
    post:
      operationId: shopBuildReport
      description: Build a report.
      requestBody: *task
      responses:
        202: { description: Accepted, headers: { Location: { schema: { type: string } } } }
  /Events:
    post:
      operationId: shopEvents
      description: Follow events.
      requestBody: *task
      responses:
        200:
          description: OK
          content:
            application/x-ndjson: { schema: { $ref: "#/components/schemas/Event" } }
            text/event-stream: { schema: { $ref: "#/components/schemas/Event" } }
components:
  schemas:
    Order:
      type: object
      additionalProperties: false
      required: [customer]
      properties:
        created_by: { type: string, readOnly: true }
        customer:
          type: object
          additionalProperties: false
          required: [name]
          properties:
            name: { type: string, description: The name on the parcel. }
            address:
              type: object
              additionalProperties: false
              required: [city]
              properties: { city: { type: string }, zip: { type: string } }
        lines:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              product: { type: object, additionalProperties: false, properties: { sku: { type: string } } }
              quantity: { type: integer, format: int32, minimum: 1 }
        speed: { type: string, enum: [UNSET, SLOW, FAST] }
        account_id: { type: integer, format: int64 }
        gift: { type: boolean }
        prio: { type: integer, format: int32 }
        ext_info: { type: string }
        note: { type: string, format: byte }
        tags: { type: string }
        due: { type: integer, format: int64 }
        labels: { type: object, additionalProperties: { type: string } }
        card: { type: string }
        iban: { type: string }
        replaces: { $ref: "#/components/schemas/Order" }
    Envelope:
      type: object
      properties:
        success: { type: boolean }
        error_code: { type: string }
        data: { $ref: "#/components/schemas/Receipt" }
    Receipt:
      type: object
      properties:
        id: { type: string }
        status: { type: integer, format: int32 }
        phone: { type: string }
        ext_info: { type: string }
        note: { type: string, format: byte }
        account_id: { type: integer, format: int64 }
    Page:
      type: object
      properties:
        rows: { type: array, items: { $ref: "#/components/schemas/Receipt" } }
        next: { type: string }
    Task:
      type: object
      additionalProperties: false
      properties: { id: { type: string }, state: { type: string }, percent: { type: integer, format: int32 } }
    Event:
      type: object
      properties:
        { n: { type: integer, format: int32 }, kind: { type: string }, left: { type: integer, format: int64 } }
