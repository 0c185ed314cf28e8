# shellcheck shell=bash
# Sourced by the other checks: installs tools, starts servers, and cleans up after them.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
repo=$PWD
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wordladder-ci
wordladder=${WORDLADDER_BIN:+$(realpath "$WORDLADDER_BIN")}
work=$(mktemp -d)
passed=0
declare -A pid address

# None of the caller's settings may point a server or a client anywhere else.
unset "${!AWS_@}" "${!MINIO_@}" "${!WORDLADDER_@}"
export no_proxy=127.0.0.1${no_proxy:+,$no_proxy} NO_PROXY=127.0.0.1${NO_PROXY:+,$NO_PROXY}

finish() {
  local status=$? name
  for name in "${!pid[@]}"; do stop "$name"; done
  if ((status == 0)); then
    echo "${0##*/}: $passed passed, 0 failed"
  else
    find "$work" -maxdepth 1 -name '*.log' -size +0 -exec tail -vn 15 {} + >&2
    echo "${0##*/}: $passed passed, 1 failed"
  fi
  rm -rf "$work"
}
trap finish EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

pass() {
  echo "ok: $*"
  passed=$((passed + 1))
}

# within SECONDS COMMAND...
within() { timeout --foreground --kill-after=5 "$@"; }

# eventually SECONDS COMMAND...: repeats the command until it succeeds.
eventually() {
  local deadline=$((${EPOCHREALTIME//[.,]/} + $1 * 1000000))
  until "${@:2}" &>"$work/attempt"; do
    ((${EPOCHREALTIME//[.,]/} < deadline)) || fail "not in $1 s: ${*:2}: $(<"$work/attempt")"
    sleep 0.05
  done
}

# refused PATTERN COMMAND...: succeeds if the command fails, and its errors match.
refused() { ! "${@:2}" >/dev/null 2>"$work/refused.log" && grep -q "$1" "$work/refused.log"; }

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
((EUID == 0)) || apt=(sudo "${apt[@]}")

from_debian() {
  if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
    within 300 "${apt[@]}" update
    within 900 "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
  fi
}

# For a package whose installation would start a service.
unpack_from_debian() {
  local folder=$cache/debian-$1
  if [[ ! -e $folder/complete ]]; then
    within 300 "${apt[@]}" update
    within 900 apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1"
    mkdir -p "$folder"
    dpkg-deb --extract "$1"_*.deb "$folder"
    touch "$folder/complete"
  fi
  PATH=$PATH:$folder/usr/bin
}

# Names a cache folder after what it holds, so that changing a version installs afresh.
cached() { echo "$cache/$1-$(cksum <<<"${*:2}" | cut -d' ' -f1)"; }

from_conda_forge() {
  local folder
  folder=$(cached conda "$@")
  if [[ ! -e $folder/complete ]]; then
    command -v micromamba >/dev/null || fail "install micromamba, which fetches $*"
    rm -rf "$folder"
    within 900 micromamba create -qy -p "$folder" --override-channels -c conda-forge "$@"
    touch "$folder/complete"
  fi
  PATH=$PATH:$folder/bin
}

from_pypi() {
  local folder
  folder=$(cached venv "$@")
  if [[ ! -e $folder/complete ]]; then
    from_debian python3-venv
    python3 -m venv --clear "$folder"
    within 900 "$folder/bin/pip" install -q --disable-pip-version-check "$@"
    touch "$folder/complete"
  fi
  PATH=$folder/bin:$PATH
}

# built --bin|--example NAME: builds it, and prints where it is.
built() {
  (cd "$repo" && within 1800 cargo build --locked --message-format=json-render-diagnostics "$@") |
    jq -r '.executable // empty'
}

# start NAME COMMAND...: runs it until `stop NAME`, or the end of the script.
start() {
  "${@:2}" >"$work/$1.out" 2>>"$work/$1.log" &
  pid[$1]=$!
}

stop() {
  { kill -KILL "${pid[$1]}" && wait "${pid[$1]}"; } 2>/dev/null || true
  unset "pid[$1]"
}

# serve NAME FLAG...: starts a server, on the address that NAME had before if there is one.
serve() {
  : >"$work/$1.out"
  start "$1" "$wordladder" serve --listen "${address[$1]:-127.0.0.1:0}" "${@:2}"
  eventually 60 grep '^listening on ' "$work/$1.out"
  address[$1]=$(sed 's/^listening on //' "$work/$1.out")
}

# call SERVER METHOD JSON
call() {
  within 30 grpcurl -plaintext -format-error -d @ "${address[$1]}" \
    "wordladder.v1.WordLadderService/$2" <<<"$3"
}

# Prints the four-letter words of the built-in list.
short_words() { cut -f1 "$repo/data/english.tsv" | grep -x '....'; }

# repeat COUNT FILE
repeat() { for _ in $(seq "$1"); do cat "$2"; done; }

# interrupted ACTION COMMAND...: runs the action when the command has written one line. A full pipe
# holds the command meanwhile, so it is in the middle of its job however fast the machine is.
interrupted() {
  local job output line
  exec {output}< <(within 120 "${@:2}" 2>"$work/job.log")
  job=$!
  IFS= read -r -u "$output" line || fail "no output from ${*:2}"
  echo "$line"
  "$1" >&2 {output}<&-
  cat <&"$output"
  exec {output}<&-
  wait "$job"
}

cd "$work"
from_debian jq
from_conda_forge grpcurl=1.9.3
[[ -n $wordladder ]] || wordladder=$(built --bin wordladder)
