#!/usr/bin/env bash
# Usage: cmd/vscode/package.sh VERSION VSCE_TARGET BINARY NOTICES OUT.vsix
# Packs the extension around one target's binary. Nothing is published.
set -euo pipefail
if (($# != 5)) || [[ ! $1 =~ ^v?([0-9]+\.[0-9]+\.[0-9]+)(-[^+]+)?(\+.+)?$ ]]; then
  echo "Usage: $0 VERSION VSCE_TARGET BINARY NOTICES OUT.vsix, as in 1.2.3 linux-x64 ..." >&2
  exit 2
fi
# A VSIX's version is plain numbers, so 1.2.3-snapshot.abc is a pre-release of 1.2.3.
version=${BASH_REMATCH[1]}
flags=(--target "$2" --no-dependencies --allow-missing-repository ${BASH_REMATCH[2]:+--pre-release})
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$(dirname "$5")"
out=$(cd "$(dirname "$5")" && pwd)/$(basename "$5")

if ! cmp -s "$here/package-lock.json" "$here/node_modules/.installed"; then
  (cd "$here" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  cp "$here/package-lock.json" "$here/node_modules/.installed"
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/bin"
name=coagent8
[[ $2 != win32-* ]] || name+=.exe
install -m 755 "$3" "$stage/bin/$name"
cp "$4" "$stage/NOTICES.txt"
cp "$here"/*.js "$here/README.md" "$here/../../LICENSE" "$stage/"
node -e '
  const {devDependencies, ...manifest} = require(process.argv[1]);
  console.log(JSON.stringify({...manifest, version: process.argv[2]}, null, 2));
' "$here/package.json" "$version" >"$stage/package.json"
cd "$stage"
"$here/node_modules/.bin/vsce" package "${flags[@]}" --out "$out"
