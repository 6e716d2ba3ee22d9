openapi: 3.0.3
info: { title: Shop, version: "1" }
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List the orders.
      parameters:
        - { name: page, in: query, schema: { type: integer } }
      responses:
        "200": { description: Some orders. }
    post:
      operationId: createOrder
      summary: Create an order.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewOrder" }
      responses:
        "200": { description: The order. }
  /orders/{id}:
    parameters:
      - { name: id, in: path, required: true, description: "Such as A1.", schema: { type: string } }
    get:
      operationId: getOrder
      summary: Read an order.
      responses:
        "200": { description: The order. }
    delete:
      operationId: cancelOrder
      summary: Cancel an order.
      responses:
        "200": { description: The order. }
components:
  schemas:
    NewOrder:
      type: object
      required: [channel, customer, lines]
      properties:
        channel: { type: string, description: The system that the order comes from. }
        prio: { type: integer, description: "1 is normal, 9 is urgent." }
        customer:
          type: object
          required: [name]
          properties:
            name: { type: string, description: The customer's full name. }
            address:
              type: object
              properties:
                city: { type: string, description: Where to deliver. }
        lines:
          type: array
          description: What to deliver.
          items:
            type: object
            required: [product, quantity]
            properties:
              product:
                type: object
                required: [sku]
                properties:
                  sku: { type: string, description: "A product code, such as TEA." }
              quantity: { type: integer, minimum: 1, description: How many. }
