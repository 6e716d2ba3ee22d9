# A part of Meilisearch's API, with the kinds of fault that its published definition has: a router's `:name` in
# paths, a reference that leads nowhere, and only JSON where the server also takes CSV.
openapi: 3.0.3
info: { title: Meilisearch, version: "1" }
security: [{ key: [] }]
paths:
  /indexes:
    post:
      operationId: indexes.create
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [uid]
              properties: { uid: { type: string }, primaryKey: { type: string } }
      responses: &enqueued { "202": { description: The task is enqueued. } }
  /indexes/{indexUid}/documents:
    parameters: &index [{ in: path, name: indexUid, required: true, schema: { type: string } }]
    post:
      operationId: indexes.documents.add
      requestBody: { content: { application/json: { schema: { type: array, items: { type: object } } } } }
      responses: *enqueued
  /indexes/{indexUid}/documents/delete-batch:
    parameters: *index
    post:
      operationId: indexes.documents.removeBatch
      requestBody: { content: { application/json: { schema: { type: array, items: { type: integer } } } } }
      responses: *enqueued
  /indexes/{indexUid}/search:
    parameters: *index
    post:
      operationId: indexes.documents.search
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: { q: { type: string }, attributesToRetrieve: { $ref: "#/components/schemas/attributes" } }
      responses: { "200": { description: The hits. } }
  /tasks/:taskUid:
    get:
      operationId: tasks.get
      parameters: [{ in: path, name: taskUid, required: true, schema: { type: integer } }]
      responses: { "200": { description: The task. } }
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
