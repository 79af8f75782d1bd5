#!/usr/bin/env bash
# Runs the Rust and the Python tests. Needs Rust, and Python 3.11 or later; the rest goes into target/venv.
# Arguments go to the Rust tests: --include-ignored adds the one that needs Chromium.
set -euo pipefail
cd "$(dirname "$0")"
target=${CARGO_TARGET_DIR:-target}

python3 -m venv "$target/venv"
"$target/venv/bin/pip" install --quiet --disable-pip-version-check -r python/requirements-test.txt

# One build serves both, and leaves the module's Python symbols for the interpreter to supply.
export PYO3_BUILD_EXTENSION_MODULE=1
cargo build --release --workspace --lib --tests
cargo test --release --workspace -- "$@"

rm -f python/jetpde/_native.abi3.so
cp "$target/release/lib_native.$([[ $(uname) == Darwin ]] && echo dylib || echo so)" python/jetpde/_native.abi3.so
PYTHONPATH=$PWD/python "$target/venv/bin/pytest" --quiet
