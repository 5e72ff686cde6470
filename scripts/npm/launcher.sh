#!/bin/sh
# The npm package's `goal`. It becomes Deno, so signals and exit codes need no relay, and Node never starts.
# Its variables have a prefix, since assigning to one that the user exported would change it for the checks.
fail() {
  printf 'goal: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

case $(uname -sm) in
  "Linux x86_64") goal_platform=linux-x64-glibc ;;
  "Linux aarch64") goal_platform=linux-arm64-glibc ;;
  "Darwin x86_64") goal_platform=darwin-x64 ;;
  "Darwin arm64") goal_platform=darwin-arm64 ;;
  *) fail "Cannot run on $(uname -sm)" "Use Linux or macOS, on x64 or arm64" ;;
esac

@HIDE_RUNTIME_SETTINGS@

goal_self=$(readlink -f -- "$0")
# Look for the runtime where Node would: in node_modules, here and in each folder above.
goal_folder=$goal_self
while [ -n "$goal_folder" ]; do
  goal_folder=${goal_folder%/*}
  goal_deno=$goal_folder/node_modules/@deno/$goal_platform/deno
  [ ! -f "$goal_deno" ] || exec "$goal_deno" run @RUNTIME_FLAGS@ "${goal_self%/*}/lib/cli.js" "$@"
done
fail "Cannot find its runtime, the package @deno/$goal_platform" \
  "Install goal again without --omit=optional. On Linux it needs glibc"
