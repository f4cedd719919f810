# How ./run carries out the steps of its set-up: once each, side by side, and with plain errors.

fail() {
  echo "run: $*" >&2
  exit 1
}

fingerprint() { (cd "$root" && cat "$@" && echo "$root") | cksum | cut -d' ' -f1; }

# is_done NAME FILE...: whether the step NAME has succeeded with these files as they are now.
is_done() { [[ -f $home/$1.done && $(<"$home/$1.done") == "$(fingerprint "${@:2}")" ]]; }

# once NAME WHAT FILE...: starts the function NAME unless it is done. `finish` waits for it.
once() { is_done "$1" "${@:3}" || start run_step "$@"; }

run_step() {
  local name=$1 what=$2 stamp resumed=
  stamp=$(fingerprint "${@:3}")
  SECONDS=0
  echo "run: $what" >&2
  [[ -f $home/$name.log && ! -f $home/$name.done ]] && resumed=yes
  rm -f "$home/$name.done"
  set +e
  (set -e; cd "$root"; "$name"; echo "$stamp" >"$home/$name.done") >"$home/$name.log" 2>&1
  local status=$?
  set -e
  ((status == 0)) || explain "$what" "$home/$name.log"
  echo "run: $what: done in $SECONDS s" >&2
}

explain() {
  local what=$1 log=$2 free_kb
  local offline='NewConnectionError|ConnectTimeout|Read timed out|ProxyError|[Cc]onnection broken'
  offline+='|Failed to connect|error sending request'
  # A full disk may leave no room for the log that would say so.
  free_kb=$(df -Pk "$root" | awk 'NR == 2 { print $4 }')
  if ((free_kb < 1024)) || grep -qsE 'No space left on device|Disk quota exceeded' "$log"; then
    fail "the disk is full: make room in $root, ~/.cache and ${TMPDIR:-/tmp}, then run this again"
  elif grep -qsE "$offline" "$log"; then
    fail "cannot reach the package index: check the network, or pip's proxy and index-url," \
      "then run this again (the log is $log)"
  fi
  tail -n 30 "$log" >&2
  fail "$what failed; the whole log is $log"
}

# Each job is a process group, so that all that it has started can be ended with it.
running=()
start() {
  set -m
  (
    trap 'status=$?; ((status == 0)) || kill -USR1 $$' EXIT
    "$@"
  ) </dev/null &
  running+=($!)
  set +m
}

# finish [COUNT]: waits for the jobs, but for the first COUNT of them.
finish() {
  local job
  for job in "${running[@]:${1:-0}}"; do wait "$job"; done
  running=("${running[@]:0:${1:-0}}")
}

end_jobs() {
  local job
  trap '' USR1
  for job in "${running[@]}"; do kill -- "-$job" || true; done 2>/dev/null
  wait "${running[@]}" 2>/dev/null || true
}
trap end_jobs EXIT
trap 'exit 1' USR1
trap 'exit 130' INT
trap 'exit 143' TERM HUP
