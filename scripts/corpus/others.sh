#!/usr/bin/env bash
# Builds real modules that Backlit is not tuned to, for the benchmark alone. Don't profile on them.
#
#   scripts/corpus/others.sh DIR
#
# Writes DIR/NAME.ll for each. They are libraries, so nothing runs them. It needs what build.sh needs.
set -euo pipefail
# shellcheck source=scripts/corpus/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/build.sh"

mkdir -p "${1:?usage: others.sh DIR}" && cd "$1"
vendor tree-sitter=0.25.10 pcre2-sys=0.2.10 meshopt=0.4.1 roxmltree=0.20.0

sitter=vendor/tree-sitter
c_module tree-sitter-O0 "-O0 -I$sitter/include -I$sitter/src" $sitter/src/lib.c

pcre=vendor/pcre2-sys/upstream
for level in -O0 -O2; do
  c_module "pcre2$level" "$level -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 -DSUPPORT_UNICODE -I$pcre/include" \
    $pcre/src/pcre2_{auto_possess,compile,compile_class,dfa_match,match,study,substitute,ucd}.c
done

c_module meshoptimizer-O2 "-O2 -DMESHOPTIMIZER_NO_SIMD" vendor/meshopt/vendor/src/*.cpp

[[ -s roxmltree-O0.ll ]] ||
  rust --crate-name roxmltree --crate-type rlib --cfg 'feature="std"' vendor/roxmltree/src/lib.rs --emit=llvm-ir=roxmltree-O0.ll
