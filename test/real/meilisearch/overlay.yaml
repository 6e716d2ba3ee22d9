overlay: 1.1.0
info: { title: What the definition leaves out, version: "1" }
actions:
  - target: $.paths
    update:
      /indexes/{indexUid}/stats:
        get: { operationId: indexes.stats, responses: { "200": { description: The counts. } } }
