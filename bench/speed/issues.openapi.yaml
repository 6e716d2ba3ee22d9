# The same service as issues.edmx.
openapi: 3.0.3
info: { title: Tracker, version: "1" }
paths:
  /issues:
    post:
      operationId: createIssues
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                title: { type: string }
                labels:
                  type: array
                  items: { type: object, properties: { id: { type: integer, format: int32 }, name: { type: string } } }
      responses: { 200: { description: OK } }
  /issues/{number}:
    get:
      operationId: getIssues
      parameters:
        - { in: path, name: number, required: true, schema: { type: integer, format: int32 } }
        - { in: query, name: fields, schema: { type: array, items: { type: string } } }
      responses: { 200: { description: OK } }
