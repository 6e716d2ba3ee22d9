#!/usr/bin/env bash
# Installs what the real-server tests and the benchmarks need. Needs micromamba, cargo, and apt for Debian's packages.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v micromamba >/dev/null; then
  echo "micromamba is missing. Install it, then run this again: https://mamba.readthedocs.io" >&2
  exit 2
fi

PATH=$PATH:~/.cargo/bin
if ! command -v cargo >/dev/null; then
  echo "cargo is missing. Install Rust, then run this again: https://rustup.rs" >&2
  exit 2
fi

conda_environment() {
  local folder=$PWD/.cache/$1 marker=$2
  shift 2
  [ -x "$folder/bin/$marker" ] || micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@"
}
conda_environment servers gitea gitea temporalio-cli etcd
conda_environment redis redis-server redis-server
conda_environment kubernetes kube-apiserver kubernetes-server
conda_environment meilisearch meilisearch meilisearch
conda_environment fastapi uvicorn fastapi uvicorn python-multipart
conda_environment seaweedfs weed seaweedfs
conda_environment hashicorp vault vault nomad
# PostGraphile needs graphql 15, and so a folder of its own. Of Shopify's package only the two schemas are wanted.
conda_environment graphql initdb postgresql 'python=3.12' pip
.cache/graphql/bin/pip install --quiet 'strawberry-graphql[asgi]==0.350.1' uvicorn==0.58.0
mkdir -p .cache/postgraphile .cache/shopify
npm install --prefix .cache/postgraphile --no-audit --no-fund postgraphile@4.14.1 graphql@15.12.0
archive=$(npm pack --silent --pack-destination .cache/shopify @shopify/hydrogen-react@2026.4.4)
tar --extract --file ".cache/shopify/$archive" --directory .cache/shopify --strip-components 1 --wildcards '*.schema.json'
# A benchmark's peer. It has a package for each platform, so it stays out of the lock file.
mkdir -p .cache/kubernetes-mcp
npm install --prefix .cache/kubernetes-mcp --no-audit --no-fund kubernetes-mcp-server@0.0.67
# The conformance suite for the 2026 revision needs a newer Node than the product does.
conda_environment node22 node 'nodejs=22'

apt_install() {
  local sudo
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}
debian_packages() {
  dpkg --status "$@" >/dev/null 2>&1 || apt_install --no-install-recommends "$@"
}

if ! { PATH=$PATH:/usr/sbin command -v nginx && command -v tinyproxy && command -v chromium; } >/dev/null; then
  apt_install nginx-light tinyproxy-bin chromium
fi

# A JSON-RPC service.
debian_packages aria2

# ZooKeeper, Caucho's Hessian, and jars to hold the class reader to javap.
debian_packages default-jdk-headless libzookeeper-java libdropwizard-metrics-java libsnappy-java libslf4j-java \
  libhessian-java libgeronimo-validation-1.1-spec-java libjakarta-validation-api-java libcommons-io-java \
  libcommons-lang3-java libgoogle-gson-java libguava-java libjackson2-databind-java

# Copies the dependencies of a pom.xml to a folder in .cache, unless they are there.
maven_jars() {
  local folder=$PWD/.cache/$1 pom=$2
  shift 2
  cmp --silent "$pom" "$folder/pom.xml" && return
  rm -rf "$folder"
  mvn --batch-mode --quiet --file "$pom" "$@" -DoutputDirectory="$folder" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies
  cp "$pom" "$folder/pom.xml"
}

# Each Dubbo release that is tested, with the clients of its registries.
debian_packages default-jdk-headless maven iproute2
for release in 2.7 3.2 3.3; do maven_jars "dubbo/$release" test/real/dubbo/pom.xml --activate-profiles "$release"; done

# A Nacos server. Later releases of it have half as many crates again to compile.
if [ ! -x .cache/nacos/bin/rnacos ]; then
  debian_packages build-essential
  CARGO_PROFILE_DEV_DEBUG=false cargo install rnacos --version 0.5.23 --locked --debug --quiet --root .cache/nacos
fi

# The SOAP stacks, and the corpus of WSDLs.
debian_packages default-jdk-headless libaxis-java libjaxws-java libmail-java libwss4j-java php-cli php-soap \
  python3-lxml python3-oslo.vmware python3-spyne
maven_jars cxf test/real/cxf/pom.xml

# Apache Olingo, for OData 2 and 4.
maven_jars olingo test/real/olingo/pom.xml

npm ci --prefix test/real --no-audit --no-fund
