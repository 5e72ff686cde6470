#!/bin/sh
# The npm package's `goal`. It becomes Deno, so signals and exit codes need no relay, and Node never starts.
fail() {
  printf 'goal: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

case $(uname -sm) in
  "Linux x86_64") platform=linux-x64-glibc ;;
  "Linux aarch64") platform=linux-arm64-glibc ;;
  "Darwin x86_64") platform=darwin-x64 ;;
  "Darwin arm64") platform=darwin-arm64 ;;
  *) fail "Cannot run on $(uname -sm)" "Use Linux or macOS, on x64 or arm64" ;;
esac

self=$(readlink -f -- "$0")
# Look for the runtime where Node would: in node_modules, here and in each folder above.
folder=$self
while [ -n "$folder" ]; do
  folder=${folder%/*}
  deno=$folder/node_modules/@deno/$platform/deno
  [ ! -f "$deno" ] || DENO_NO_UPDATE_CHECK=1 exec "$deno" run @RUNTIME_FLAGS@ "${self%/*}/lib/cli.js" "$@"
done
fail "Cannot find its runtime, the package @deno/$platform" \
  "Install goal again without --omit=optional. On Linux it needs glibc"
