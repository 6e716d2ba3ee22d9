# Kubernetes Deployments and Services from a few plain values. Changes wait for the rollout and report it as progress.
#
#   kubectl proxy --port 8001 &
#   rpc2mcp serve --spec http://127.0.0.1:8001/openapi/v2 --target http://127.0.0.1:8001 --mapping mappings/kubernetes.yaml
version: 1
# Only the tools below are offered. To let search find every other operation, Secrets included, too, remove `include`,
# and add `listed: true` to each tool that should stay in the list.
include: []

defaults:
  args:
    namespace: { to: path.namespace, default: default, description: The namespace. }
  rest: drop
  result:
    error: "{reason: reason, message: message}"

tools:
  create_deployment:
    operation: createAppsV1NamespacedDeployment
    description: Run a container image as a new Deployment, and wait until all of its replicas are available.
    examples: [{ name: web, image: "nginx:1.27", replicas: 3 }]
    args:
      name:
        to:
          - body.metadata.name
          - body.metadata.labels.app
          - body.spec.selector.matchLabels.app
          - body.spec.template.metadata.labels.app
          - body.spec.template.spec.containers[0].name
        required: true
        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
        description: Names the Deployment and its container, and is the app label of its pods.
      image: { to: "body.spec.template.spec.containers[0].image", required: true, description: The image and its tag. }
      replicas: { to: body.spec.replicas, default: 1, minimum: 0, description: How many pods to run. }
      port:
        to: body.spec.template.spec.containers[0].ports[0].containerPort
        required: false
        description: The port that the container listens on.
    fixed: { body.apiVersion: apps/v1, body.kind: Deployment }
    wait: &rollout
      operation: readAppsV1NamespacedDeployment
      with: { path.namespace: { from: reply.metadata.namespace }, path.name: { from: reply.metadata.name } }
      # The status describes the newest spec, no old pod is left, and every new one is available. A count of 0 is omitted.
      until: >-
        status.observedGeneration >= metadata.generation
        && (status.replicas || `0`) == spec.replicas
        && (status.updatedReplicas || `0`) == spec.replicas
        && (status.availableReplicas || `0`) == spec.replicas
      failed: >-
        status.observedGeneration >= metadata.generation
        && status.conditions[?reason == 'ProgressDeadlineExceeded']
      progress: status.availableReplicas || `0`
      total: spec.replicas
      message: status.conditions[?type == 'Progressing'] | [0].message
      every: 1s
      for: 15m
    result: &deployment # A refused request answers with a Status, a failed rollout with the Deployment.
      error: "(status.conditions[?type == 'Progressing'] | [0]) || @ | {reason: reason, message: message}"
      select: >-
        {name: metadata.name, namespace: metadata.namespace, images: spec.template.spec.containers[].image,
        replicas: spec.replicas, available: status.availableReplicas || `0`}

  wait_for_rollout:
    operation: readAppsV1NamespacedDeployment
    description: Wait until every replica of a Deployment is up to date and available, or its rollout has failed.
    args:
      name: &name { to: path.name, description: The name of the Deployment. }
    wait: *rollout
    result: *deployment

  scale_deployment:
    operation: patchAppsV1NamespacedDeploymentScale
    description: Set how many pods a Deployment runs, and wait until it runs that many.
    confirm: false # Make it true for a cluster that people depend on.
    idempotent: true
    contentType: application/merge-patch+json
    args:
      name: *name
      replicas: { to: body.spec.replicas, type: integer, minimum: 0, required: true, description: 0 stops every pod. }
    wait: *rollout
    result: *deployment

  set_image:
    operation: patchAppsV1NamespacedDeployment
    description: Change the image of one container of a Deployment, and wait for the rollout. Its other containers stay.
    confirm: false
    idempotent: true
    # A plain merge patch would replace the list of containers with this one.
    contentType: application/strategic-merge-patch+json
    args:
      name: *name
      container:
        to: body.spec.template.spec.containers[0].name
        type: string
        required: true
        description: The container's exact name. An unknown name adds a container.
      image:
        to: body.spec.template.spec.containers[0].image
        type: string
        required: true
        description: The image and its tag.
    wait: *rollout
    result: *deployment

  create_service:
    operation: createCoreV1NamespacedService
    description: Give the pods of a Deployment one address inside the cluster.
    examples: [{ name: web, app: web, port: 80, target_port: 8080 }]
    args:
      name: { to: body.metadata.name, required: true, description: The name that other pods reach it by. }
      app:
        to: body.spec.selector.app
        required: true
        description: The pods' app label, which create_deployment sets to its name.
      port: { to: "body.spec.ports[0].port", required: true, description: The port that the Service listens on. }
      target_port:
        to: body.spec.ports[0].targetPort
        description: "The container's port, by number or name. Default: the same port."
    fixed: { body.apiVersion: v1, body.kind: Service }
    result:
      select: "{name: metadata.name, ip: spec.clusterIP, port: spec.ports[0].port, target_port: spec.ports[0].targetPort}"

  watch_deployments:
    operation: watchAppsV1NamespacedDeploymentList
    description: Watch the Deployments of a namespace. Those that exist come first, as ADDED, and then each change.
    args:
      seconds: { to: query.timeoutSeconds, default: 10, minimum: 1, maximum: 300, description: How long to watch. }
    stream: { for: 6m }
    result:
      select: >-
        [].{event: type, name: object.metadata.name, images: object.spec.template.spec.containers[].image,
        replicas: object.spec.replicas, available: object.status.availableReplicas || `0`}

  list_deployments:
    operation: listAppsV1NamespacedDeployment
    description: List the Deployments of a namespace, with their images and how many replicas are available.
    fixed: { query.limit: 100 }
    paginate: &pages { items: items, next: metadata.continue, into: query.continue }
    result:
      # A container's environment and command may hold passwords, and annotations may repeat them.
      select: >-
        [].{metadata: metadata.{name: name, namespace: namespace, labels: labels, creationTimestamp: creationTimestamp},
        spec: spec.{replicas: replicas, paused: paused, selector: selector, strategy: strategy, template: {spec:
        {containers: template.spec.containers[].{name: name, image: image, ports: ports, resources: resources}}}},
        status: status}
      view: >-
        [].{name: metadata.name, images: spec.template.spec.containers[].image,
        containers: spec.template.spec.containers[].name,
        replicas: spec.replicas, available: status.availableReplicas || `0`}

  list_pods:
    operation: listCoreV1NamespacedPod
    description: List the pods of a namespace, with their restarts and what any container or init container waits for.
    args:
      labels: { to: query.labelSelector, description: "A label selector, such as app=web." }
    fixed: { query.limit: 100 }
    paginate: *pages
    result:
      select: >-
        [].{metadata: metadata.{name: name, namespace: namespace, labels: labels, creationTimestamp: creationTimestamp,
        deletionTimestamp: deletionTimestamp, ownerReferences: ownerReferences},
        spec: spec.{nodeName: nodeName, initContainers: initContainers[].{name: name, image: image},
        containers: containers[].{name: name, image: image, ports: ports, resources: resources}},
        status: status}
      view: >-
        [].{name: metadata.name, phase: status.phase,
        restarts: sum([status.initContainerStatuses, status.containerStatuses][].restartCount),
        waiting: [status.initContainerStatuses, status.containerStatuses][].state.waiting.reason | [0]}

  read_pod_log:
    operation: readCoreV1NamespacedPodLog
    description: Read the end of a pod's log.
    args:
      pod: { to: path.name, description: A name from list_pods. }
      container: { to: query.container, description: "Needed if the pod has several, or for an init container." }
      lines: { to: query.tailLines, default: 100, minimum: 1, description: How many lines from the end. }
      previous: { to: query.previous, description: Read the log from before the last restart. }

  delete_deployment:
    operation: deleteAppsV1NamespacedDeployment
    description: Delete a Deployment and its pods, once the user has confirmed it.
    args:
      name: *name
    confirm: Delete the Deployment {name} in the namespace {namespace}, with its pods?
    result:
      select: "{deleted: details.name || metadata.name}"
