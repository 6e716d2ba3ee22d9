# Needs the package beside this file: npm pack --pack-destination examples/cluster
FROM node:22-slim
COPY rpc2mcp-*.tgz /tmp/
RUN npm install --global /tmp/rpc2mcp-*.tgz && rm /tmp/rpc2mcp-*.tgz && npm cache clean --force
WORKDIR /etc/rpc2mcp
COPY rpc2mcp.yaml orders.openapi.yaml orders.mapping.yaml ./
USER 1000
EXPOSE 8080
# Without a shell in between, SIGTERM reaches the server.
ENTRYPOINT ["rpc2mcp"]
CMD ["serve", "--http", "0.0.0.0:8080"]
