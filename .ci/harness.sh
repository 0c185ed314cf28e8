# shellcheck shell=bash
# Sourced by the other checks: installs tools, starts servers, and cleans up after them.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
repo=$PWD
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wordladder-ci
wordladder=${WORDLADDER_BIN:+$(realpath --no-symlinks "$WORDLADDER_BIN")}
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
trap 'exit 143' TERM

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

# locked NAME COMMAND...: runs it while no other check holds that lock, as checks run side by side.
locked() {
  mkdir -p "$cache"
  (
    flock 9
    "${@:2}"
  ) 9>"$cache/$1.lock"
}

# Fetches apt's lists, unless that was done within the hour.
update_apt() {
  [[ -z $(find "$cache" -maxdepth 1 -name apt-updated -mmin -60) ]] || return 0
  within 300 "${apt[@]}" update
  touch "$cache/apt-updated"
}

from_debian() {
  if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
    locked apt update_apt
    locked apt within 900 "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
  fi
}

# install_once INSTALLER ARGUMENT...: has the installer fill `folder`, unless it did so before. The
# folder is named after the arguments, so that changing a version installs afresh.
install_once() {
  folder=$cache/$1-$(cksum <<<"${*:2}" | cut -d' ' -f1)
  locked "${folder##*/}" fill_folder "$@"
}

fill_folder() {
  [[ ! -e $folder/complete ]] || return 0
  rm -rf "$folder"
  "$@"
  touch "$folder/complete"
}

# unpack_debs RELEASE PACKAGE...: reads that release's list from the machine's own Debian mirror,
# apart from apt's lists, and unpacks just those packages.
unpack_debs() {
  local scratch mirror apt_get deb
  scratch=$(mktemp -d -p "$work")
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $debian" | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$scratch/sources"
  apt_get=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$scratch"
    -o Dir::State::Lists="$scratch/lists" -o Dir::Etc::SourceList="$scratch/sources"
    -o Dir::Etc::SourceParts=/dev/null)
  mkdir -p "$folder" "$scratch/lists/partial"
  within 300 "${apt_get[@]}" update
  (cd "$scratch" && within 900 "${apt_get[@]}" download "${@:2}")
  for deb in "$scratch"/*.deb; do dpkg-deb --extract "$deb" "$folder"; done
}

# unpack_from_debian [--release NAME] PACKAGE...: for a package whose installation would start a
# service, or that this machine's release lacks. Sets `unpacked` to the root of the files.
unpack_from_debian() {
  local folder debian
  debian=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  [[ $1 == --release ]] || set -- --release "$debian" "$@"
  install_once unpack_debs "${@:2}"
  unpacked=$folder
  PATH=$unpacked/usr/bin:$PATH
}

conda_create() {
  command -v micromamba >/dev/null || fail "install micromamba, which fetches $*"
  locked conda within 900 micromamba create -qy -p "$folder" --override-channels -c conda-forge "$@"
}

from_conda_forge() {
  local folder
  install_once conda_create "$@"
  PATH=$PATH:$folder/bin
}

# Python compiles the few modules that it loads, which is much quicker than pip compiling them all.
pip_install() {
  from_debian python3-venv
  python3 -m venv "$folder"
  within 900 "$folder/bin/pip" install -q --disable-pip-version-check --no-compile "$@"
}

from_pypi() {
  local folder
  install_once pip_install "$@"
  PATH=$folder/bin:$PATH
}

# Installs the packages of the lock file in the current folder.
from_npm() {
  command -v npm >/dev/null || from_debian npm
  within 600 npm ci --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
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

# Builds the binary, or waits for the one that WORDLADDER_BIN names, which .ci/run may be building.
await_binary() {
  local waited=0
  [[ -n $wordladder ]] || wordladder=$(built --bin wordladder)
  [[ -x $wordladder ]] || echo "waiting for $wordladder"
  until [[ -x $wordladder ]]; do
    ((waited++ < 3600)) || fail "there is no binary at $wordladder"
    sleep 1
  done
}

# serve NAME FLAG...: starts a server, on the address that NAME had before if there is one.
serve() {
  await_binary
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

# blocks LANGUAGE: prints those code blocks of the Markdown on standard input, continued lines joined.
blocks() {
  awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' |
    sed -e ':join' -e '/\\$/ { N; s/\\\n//; b join }'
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
