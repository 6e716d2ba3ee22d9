# kubectl create secret generic rpc2mcp \
#   --from-literal=RPC2MCP_SECRET="$(openssl rand -hex 32)" --from-literal=ASSISTANT_TOKEN="$(openssl rand -hex 32)" \
#   --from-literal=RPC2MCP_STORE=redis://redis:6379
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rpc2mcp
spec:
  replicas: 2
  selector:
    matchLabels: { app: rpc2mcp }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: rpc2mcp }
    spec:
      # drainDelay (5s) and drain (25s), with time to spare.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      containers:
        - name: rpc2mcp
          image: rpc2mcp:0.3.0
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - secretRef: { name: rpc2mcp }
          env:
            - { name: ORDERS_URL, value: "http://orders" }
            - { name: PUBLIC_URL, value: "http://rpc2mcp" }
            # Nodes go on sending requests for a moment after a pod is told to stop.
            - { name: DRAIN_DELAY, value: 5s }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 192Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
---
apiVersion: v1
kind: Service
metadata:
  name: rpc2mcp
spec:
  selector: { app: rpc2mcp }
  ports:
    - { name: http, port: 80, targetPort: http }
