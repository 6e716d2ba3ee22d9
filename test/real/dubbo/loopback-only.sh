#!/usr/bin/env bash
# Runs a command in a network of its own that has only loopback. Dubbo takes 127.0.0.1 for a mistake and listens on
# every interface, so that is the only way to keep a provider off the machine's network.
set -euo pipefail
PATH=$PATH:/usr/sbin exec unshare --map-root-user --net -- bash -c 'ip link set lo up && exec "$@"' bash "$@"
