# Sourced by the scripts in checks/ and long/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export NO_COLOR=1 DENO_NO_UPDATE_CHECK=1

DENO=$(npx -y deno@2.9.6 eval 'console.log(Deno.execPath())')
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

skip() {
  echo "Skipped $(basename "$0"): $1"
  exit 0
}

apt_install() {
  command -v apt-get >/dev/null || skip "it needs $*, and there is no apt-get"
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  # Scripts run side by side, and apt does not wait for its own lock.
  local apt=(flock "$(command -v apt-get)" "${as_root[@]}")
  "${apt[@]}" apt-get update -qq
  "${apt[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Prints a PATH that has the system's programs, but no JavaScript runtime.
path_without_runtimes() {
  mkdir "$SCRATCH/bin"
  ln -s /usr/bin/* "$SCRATCH/bin"
  ln -sf "$(command -v git)" "$SCRATCH/bin"
  rm -f "$SCRATCH"/bin/{node,nodejs,npm,npx,deno,bun,goal}
  echo "$SCRATCH/bin"
}

# Deno reports success when a filter matches nothing, or when every match is ignored.
run_tests() {
  local log
  log=$(mktemp "$SCRATCH/tests.XXXXXX")
  "$DENO" test -A --no-check --parallel "$@" | tee "$log" || return
  grep -qE '^ok \| [1-9][0-9]* passed' "$log" || { echo "No test ran: $*" >&2; return 1; }
}

# conformance PROGRAM [PATH]
conformance() {
  local suite=../shared/conformance/run
  [ -f $suite ] || { echo "No conformance cases lie beside this repository"; return; }
  /usr/bin/python3 -c 'import yaml' 2>/dev/null || apt_install python3-yaml
  PATH=${2:-$PATH} /usr/bin/python3 $suite -- "$1"
}
