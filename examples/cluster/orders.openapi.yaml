openapi: 3.0.3
info: { title: Orders, version: "1" }
paths:
  /orders/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getOrder
      summary: Read an order.
      responses: { "200": { description: The order. } }
    delete:
      operationId: cancelOrder
      summary: Cancel an order.
      responses: { "200": { description: The cancelled order. } }
  /orders/{id}/notes:
    post:
      operationId: addNote
      summary: Add a note to an order.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [text], properties: { text: { type: string } } }
      responses: { "200": { description: The note. } }
  /exports:
    post:
      operationId: startExport
      summary: Export all orders.
      responses: { "200": { description: The id of the job. } }
  /exports/{job}:
    get:
      operationId: getExport
      summary: Read the state of an export.
      parameters:
        - { name: job, in: path, required: true, schema: { type: string } }
      responses: { "200": { description: The job. } }
