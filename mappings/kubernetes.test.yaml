# yaml-language-server: $schema=../schemas/test.schema.json
# Run with `rpc2mcp test mappings/kubernetes.test.yaml` and the flags that kubernetes.yaml gives for `serve`.
version: 1
tests:
  - name: one name fills the labels and the selector, and the rollout is awaited
    tool: create_deployment
    args: { name: web, image: "nginx:1.27", replicas: 2 }
    replies:
      - status: 201
        body: &web { metadata: { name: web, namespace: default, generation: 1 }, spec: { replicas: 2 } }
      - body: { <<: *web, status: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 1 } }
      - body: { <<: *web, status: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 } }
    sent:
      - "[0].body.spec.[selector.matchLabels.app, template.metadata.labels.app] == ['web', 'web']"
      - "length(@) == `3` && [2].path.name == 'web'"
    result: available == `2`

  - name: a rollout that is stuck is an error
    tool: scale_deployment
    args: { name: web, replicas: 2 }
    replies:
      - body: *web
      - body:
          <<: *web
          status:
            observedGeneration: 1
            conditions: [{ type: Progressing, reason: ProgressDeadlineExceeded, message: It has timed out. }]
    fails: ProgressDeadlineExceeded

  - name: pods are gathered by the continue token
    tool: list_pods
    replies:
      - body: { metadata: { continue: abc }, items: [{ metadata: { name: web-1 }, status: { phase: Running } }] }
      - body: { metadata: {}, items: [{ metadata: { name: web-2 }, status: { phase: Pending } }] }
    sent: "[1].query.continue == 'abc'"
    result: "[].metadata.name == ['web-1', 'web-2']"
