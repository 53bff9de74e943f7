#!/usr/bin/env bash
# What scripts/sanitize and scripts/fuzz share. They source it from the top of the checkout.

# build_sanitized address|thread [TARGET...] builds in build-address/ or build-thread/.
build_sanitized() {
  local kind=$1 folder=build-$1
  shift
  scripts/setup test sanitize
  if [[ ! -f $folder/build.ninja ]]; then
    CC=clang-16 CXX=clang++-16 cmake -S . -B "$folder" -G Ninja -DFOVEA_SANITIZE="$kind"
  fi
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
}

# With allocator_may_return_null, a request that is too large fails as it does without a sanitizer.
export ASAN_OPTIONS=allocator_may_return_null=1:handle_abort=1:quarantine_size_mb=64
# The LLVM in PoCL replaces a thread's signal stack, which ASan would later try to unmap.
ASAN_OPTIONS+=:use_sigaltstack=0
export LSAN_OPTIONS="suppressions='$PWD/tests/sanitizers/leak.supp':print_suppressions=0"
export UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS="suppressions='$PWD/tests/sanitizers/thread.supp':allocator_may_return_null=1"
TSAN_OPTIONS+=:handle_abort=1:second_deadlock_stack=1:atexit_sleep_ms=0
