#!/bin/sh
# `go test` starts each test binary through this script. It logs the verbose output, and prints what was asked for.
folder=${0%/*}
case " $* " in *" -test.bench="* | *" -test.fuzz="* | *" -test.list="*) GOAL_LISTENING=$folder ;; esac
# Go looks for this program only when it is given no -exec.
emulator=$(command -v "go_${GOOS}_${GOARCH}_exec")
[ "$GOAL_LISTENING" != "$folder" ] || exec ${emulator:+"$emulator"} "$@"
export GOAL_LISTENING="$folder"

log=$folder/logs/$$
grep -sHE '^func (Test|Example|Fuzz)' "$PWD"/*_test.go | grep -v 'func TestMain(' >"$log"

terse() {
  awk '
    match($0, /=== (RUN|PAUSE|CONT|NAME) +[^ ]*$/) { printf "%s", substr($0, 1, RSTART - 1); test = $NF; logging = 0; next }
    match($0, / *--- (PASS|SKIP): [^ ]+ \([0-9.]+s\)$/) { printf "%s", substr($0, 1, RSTART - 1); logging = 0; next }
    /^ *--- FAIL: / {
      print; logging = 0; match($0, /^ */); indent = substr($0, 1, RLENGTH)
      for (i = 1; i <= count[$3]; i++) print indent held[$3, i]
      next
    }
    /^    [^ ]+\.go:[0-9]+: / || (logging && /^        /) { held[test, ++count[test]] = $0; logging = 1; next }
    { logging = 0; print }'
}

binary=$1
shift
case " $* " in
  *" -test.v="*) show=cat ;;
  *) show=terse && set -- -test.v=true "$@" ;;
esac
{
  ${emulator:+"$emulator"} "$binary" "$@"
  echo $? >"$folder/status.$$"
} 2>&1 | tee -a "$log" | $show
exit "$(cat "$folder/status.$$")"
