#!/bin/bash
# Builds the fuzz targets as ClusterFuzzLite and OSS-Fuzz ask: with their compilers and flags, from
# the root of the source, into $OUT. CMake takes CC, CFLAGS, CXX and CXXFLAGS from the environment.
set -euo pipefail
build=$WORK/build
seeds=$WORK/seeds

options=()
# Without this, an arena would hide an overrun from the sanitizer.
[[ ${SANITIZER:-} == address ]] && options+=("-DCMAKE_C_FLAGS=$CFLAGS -DASSAY_POISON_ARENAS")
cmake -S . -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=None -DASSAY_TESTS=OFF \
    -DASSAY_FUZZ_ENGINE=external "${options[@]}"
cmake --build "$build" --target fuzz-targets assay
ci/fuzz-seeds "$build/bin" "$seeds"

for folder in "$seeds"/*/; do
    target=$(basename "$folder")
    program=$OUT/assay-fuzz-$target
    cp "$build/bin/assay-fuzz-$target" "$program"
    zip -qj "${program}_seed_corpus.zip" "$folder"*
    [[ ! -e $seeds/$target.dict ]] || cp "$seeds/$target.dict" "$program.dict"
    printf '[libfuzzer]\nmax_len = 32768\n' >"$program.options"
done
