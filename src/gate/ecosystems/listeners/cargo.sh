# Runs a quiet `cargo test` so that it names its tests. It logs the names, and prints a dot in place of each.
folder=${0%/*}
case " $* " in *" -- "*) ;; *) set -- "$@" -- ;; esac
{
  "$@" --format pretty
  echo $? >"$folder/status.$$"
} | tee "$folder/logs/$$" | awk '
  function flush() { if (column) printf " %d/%d\n", done, total; column = 0 }
  /^running [0-9]+ tests?$/ { total = $2; done = column = 0 }
  /^test .* \.\.\. (ok$|ignored)/ { printf "%s", $0 ~ /\.\.\. ok$/ ? "." : "i"; done++; if (++column == 87) flush(); next }
  /^test .* \.\.\. FAILED$/ { flush(); done++; sub(/^test /, ""); sub(/\.\.\. FAILED$/, "--- FAILED") }
  { print }'
exit "$(cat "$folder/status.$$")"
