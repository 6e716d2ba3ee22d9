openapi: 3.0.3
info: { title: The service of docs/cookbook.md, version: "1" }
paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - { in: query, name: status, schema: { type: integer } }
        - { in: query, name: tags, schema: { type: string } }
        - { in: query, name: limit, schema: { type: integer } }
        - { in: query, name: cursor, schema: { type: string } }
        - { in: query, name: page, schema: { type: integer } }
        - { in: query, name: offset, schema: { type: integer } }
      responses: &ok { "200": { description: OK } }
    post:
      operationId: createOrder
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                customer:
                  type: object
                  properties:
                    address: { type: object, properties: { city: { type: string }, street: { type: string } } }
                lines:
                  type: array
                  items:
                    type: object
                    properties:
                      product: { type: object, properties: { sku: { type: string } } }
                      quantity: { type: integer }
                deadline: { type: string }
                extInfo: { type: string }
                channel: { type: string }
                debug: { type: boolean }
      responses: { "201": { description: Created } }
  /orders/{id}:
    parameters: &id [{ in: path, name: id, required: true, schema: { type: string } }]
    get: { operationId: getOrder, responses: *ok }
    delete: { operationId: deleteOrder, responses: *ok }
  /AccountFacade/getBalance:
    post:
      requestBody: { content: { application/json: { schema: { type: array, items: {} } } } }
      responses: *ok
  /gateway:
    post:
      requestBody:
        content:
          application/json:
            schema: { type: object, properties: { action: { type: string }, params: { type: object } } }
      responses: *ok
  /files/{path}:
    put:
      operationId: putFile
      parameters: [{ in: path, name: path, required: true, schema: { type: string } }]
      requestBody:
        content: { application/json: { schema: { type: object, properties: { content: { type: string } } } } }
      responses: *ok
  /exports:
    post: { operationId: startExport, responses: *ok }
  /exports/{id}:
    get: { operationId: getExport, parameters: *id, responses: *ok }
  /index:
    post:
      operationId: rebuildIndex
      responses: { "202": { description: Accepted, headers: { Location: { schema: { type: string } } } } }
  /events:
    get:
      operationId: watchEvents
      responses: { "200": { description: Events, content: { application/x-ndjson: { schema: { type: object } } } } }
  /login:
    post:
      operationId: login
      requestBody:
        content:
          application/json:
            schema: { type: object, properties: { user: { type: string }, password: { type: string } } }
      responses: *ok
