openapi: 3.0.3
info: { title: Orders, version: "1" }
servers: [{ url: "http://127.0.0.1:3000" }]
paths:
  /orders/{id}:
    get:
      operationId: getOrder
      summary: Read one order, with its total.
      parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
      responses: { "200": { description: The order. } }
