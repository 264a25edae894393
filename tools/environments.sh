# Creates Serac's environments on first use. Sourced by ./dev, from the project's root.
# Each is named after the files that pin it, so checkouts share it and a changed pin makes a new one.

CACHE=${SERAC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/serac}
MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
MICROMAMBA_SHA256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

fingerprint() { cat "$@" | sha256sum | cut -c1-12; }

BUILD_ENV=$CACHE/build-$(fingerprint environment.yml tools/duckdb/*)
TOOLS_ENV=$CACHE/tools-$(fingerprint tools/environment.yml tools/requirements.txt tools/jars.txt)
SERVICES_ENV=$CACHE/services-$(fingerprint tools/services/*.{yml,txt,xml})
BENCH_PACKAGES=$CACHE/bench-packages-$(fingerprint bench/requirements.txt)
SANITIZERS_ENV=$CACHE/sanitizers-$(fingerprint tools/sanitizers.yml)

fetch_micromamba() {
  [ "$(uname -sm)" = "Linux x86_64" ] || fail "install micromamba, mamba or conda first"
  note "fetching micromamba"
  curl -fsSL -o "$CACHE/micromamba.part" "$MICROMAMBA_RELEASE/micromamba-linux-64" ||
    fail "could not fetch micromamba; install micromamba, mamba or conda and run again"
  echo "$MICROMAMBA_SHA256  $CACHE/micromamba.part" | sha256sum --check --status ||
    fail "the micromamba download does not match its pinned checksum"
  chmod +x "$CACHE/micromamba.part"
  mv "$CACHE/micromamba.part" "$CACHE/micromamba"
}

# create_conda_environment PREFIX FILE
create_conda_environment() {
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$1" --file "$2"
  elif command -v mamba >/dev/null; then
    mamba env create --yes --quiet --prefix "$1" --file "$2"
  elif command -v conda >/dev/null; then
    conda env create --quiet --prefix "$1" --file "$2"
  else
    [ -x "$CACHE/micromamba" ] || fetch_micromamba
    "$CACHE/micromamba" create --yes --quiet --root-prefix "$CACHE/mamba" --prefix "$1" --file "$2"
  fi
}

# once PREFIX FUNCTION: runs FUNCTION unless PREFIX is complete. An interrupted attempt starts over.
once() {
  [ -e "$1/.complete" ] && return
  mkdir -p "$CACHE"
  (
    flock 9
    [ -e "$1/.complete" ] && exit
    note "creating $1 (first use only)"
    rm -rf "$1"
    "$2" >&2
    touch "$1/.complete"
  ) 9>"$1.lock"
}

install_duckdb_headers() {
  "$BUILD_ENV/bin/python" -m pip download --quiet --no-deps --no-binary duckdb --require-hashes \
    --requirement tools/duckdb/headers.txt --dest "$1"
  tar -xzf "$1"/duckdb-[0-9]*.tar.gz -C "$1" --strip-components=3 --wildcards \
    '*/external/duckdb/src/include'
  mv "$1/src/include" "$BUILD_ENV/include/duckdb-source"
}

# Its makers' own build, from their package for Node.js. The one on conda-forge can be several
# releases behind, and those mend wrong results.
install_duckdb_library() {
  local package checksum archive
  read -r package checksum <tools/duckdb/library.txt
  create_conda_environment "$1/npm" tools/duckdb/npm.yml
  archive=$1/$(PATH=$1/npm/bin:$PATH npm pack --silent --pack-destination "$1" "$package") ||
    fail "could not fetch $package with npm"
  echo "$checksum  $archive" | sha256sum --check --status ||
    fail "$package does not match its pinned checksum"
  mkdir -p "$BUILD_ENV/share/licenses/libduckdb"
  tar -xzmf "$archive" -C "$BUILD_ENV/lib" --strip-components=1 package/libduckdb.so
  tar -xzmf "$archive" -C "$BUILD_ENV/share/licenses/libduckdb" --strip-components=1 package/LICENSE
}

create_build_environment() {
  create_conda_environment "$BUILD_ENV" environment.yml
  install_duckdb_headers "$BUILD_ENV/downloads"
  install_duckdb_library "$BUILD_ENV/downloads"
  rm -rf "$BUILD_ENV/downloads"
}

maven() {
  # The environment's Java trusts only its own certificates; behind a proxy it needs the system's.
  local trust=/etc/ssl/certs/java/cacerts options="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}"
  [ ! -r "$trust" ] || options="-Djavax.net.ssl.trustStore=$trust $options"
  JAVA_HOME=$TOOLS_ENV/lib/jvm MAVEN_OPTS=$options "$TOOLS_ENV/bin/mvn" --batch-mode --quiet \
    --update-snapshots -Daether.dependencyCollector.impl=bf "$@"
}

create_tools_environment() {
  create_conda_environment "$TOOLS_ENV" tools/environment.yml
  "$TOOLS_ENV/bin/python" -m pip install --quiet --root-user-action=ignore \
    --requirement tools/requirements.txt
  local jar
  for jar in $(cat tools/jars.txt); do
    maven dependency:copy -Dartifact="$jar" -DoutputDirectory="$TOOLS_ENV/jars"
  done
}

install_java_services() {
  local profile hive=$SERVICES_ENV/opt/hive
  for profile in rest spark flink kafka debezium hdfs hive; do
    maven --file tools/services/pom.xml --activate-profiles "$profile" \
      dependency:copy-dependencies -DoutputDirectory="$SERVICES_ENV/jars/$profile"
  done
  maven dependency:copy -Dartifact="$(cat tools/services/hive.txt)" -DoutputDirectory="$hive"
  tar -xzf "$hive"/*.tar.gz -C "$hive" --strip-components=1
  rm "$hive"/*.tar.gz
}

install_go_services() {
  local work=$SERVICES_ENV/go-work
  # Optimisation is off to shorten the build.
  GOBIN=$SERVICES_ENV/bin GOPATH=$work GOCACHE=$work/cache GOTOOLCHAIN=local CGO_ENABLED=0 \
    "$SERVICES_ENV/bin/go" install -modcacherw -gcflags='all=-N -l' "$(cat tools/services/go.txt)"
  rm -rf "$work"
}

install_script_services() {
  "$SERVICES_ENV/bin/python" -m pip install --quiet --root-user-action=ignore \
    --requirement tools/services/requirements.txt
  PATH=$SERVICES_ENV/bin:$PATH npm install --global --prefix "$SERVICES_ENV" --loglevel=error \
    --ignore-scripts --no-audit --no-fund --no-update-notifier "$(cat tools/services/npm.txt)"
}

create_services_environment() {
  create_conda_environment "$SERVICES_ENV" tools/services/environment.yml
  local kind job jobs=() status=0
  for kind in go java script; do
    "install_${kind}_services" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do
    wait "$job" || status=$?
  done
  return "$status"
}

create_sanitizers_environment() {
  create_conda_environment "$SANITIZERS_ENV" tools/sanitizers.yml
}

# Chromium is the system's package. Without it, only the tests that need a browser fail.
install_chromium() {
  command -v chromium >/dev/null && return
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    note "installing chromium (first use only)"
    apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null && return
  fi
  note "the browser tests need chromium on PATH; on Debian, run: sudo apt-get install chromium"
}

use_build_environment() {
  once "$BUILD_ENV" create_build_environment
  export SERAC_ENV=$BUILD_ENV PATH=$BUILD_ENV/bin:$PATH
  export CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache} CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=true
}

use_sanitizers_environment() {
  once "$SANITIZERS_ENV" create_sanitizers_environment
  export SERAC_CLANG=$SANITIZERS_ENV ASAN_SYMBOLIZER_PATH=$SANITIZERS_ENV/bin/llvm-symbolizer
}

use_tools_environment() {
  once "$TOOLS_ENV" create_tools_environment
  export SERAC_JARS=$TOOLS_ENV/jars JAVA_HOME=$TOOLS_ENV/lib/jvm PATH=$TOOLS_ENV/bin:$PATH
  export SERAC_CACHE=$CACHE PYTHONDONTWRITEBYTECODE=1 AWS_EC2_METADATA_DISABLED=true
}

# Includes the tools. Its own programs stay off PATH, where its Java and Python would hide theirs.
use_services_environment() {
  use_tools_environment
  once "$SERVICES_ENV" create_services_environment
  export SERAC_SERVICES=$SERVICES_ENV
}

install_bench_packages() {
  "$TOOLS_ENV/bin/python" -m pip install --quiet --root-user-action=ignore --no-deps \
    --target "$BENCH_PACKAGES" --requirement bench/requirements.txt
}

use_bench_environment() {
  use_services_environment
  once "$BENCH_PACKAGES" install_bench_packages
  export PYTHONPATH=build/python:$BENCH_PACKAGES
}
