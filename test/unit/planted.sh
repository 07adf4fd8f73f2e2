#!/bin/sh
# Proves that ASan or Valgrind can see into every backend: it must report a planted use-after-free
# and a planted leak, and say nothing of a clean run. In the example host it must also report a
# stale read through a raw pointer, and a double free.
#
# FOLDER has the programs `planted` and `host`.
# For asan, they must be built with --enable-sanitizer=address; for valgrind, with none.
set -u

usage() {
    echo "usage: $0 asan|valgrind FOLDER" >&2
    exit 2
}

[ $# -eq 2 ] || usage
tool=$1
programs=$2
world=$(dirname "$0")/../../maps
config=$(mktemp)
suppressions=$(mktemp)
trap 'rm -f "$config" "$suppressions"' EXIT

# tcmalloc leaks 8 bytes of its own as it is opened.
printf '%s\n' '{' tcmalloc Memcheck:Leak 'fun:_Znwm' 'fun:*MallocExtension*' '}' >"$suppressions"

# The tool exits with this when it has found something, which tells that from a crash.
found=99

case $tool in
asan)
    use_after_free='AddressSanitizer: \(heap-use-after-free\|use-after-poison\)'
    leak='LeakSanitizer: detected memory leaks'
    double_free='AddressSanitizer: attempting double-free'
    ;;
valgrind)
    use_after_free='Invalid read of size'
    leak='are definitely lost'
    double_free='Invalid free()'
    ;;
*) usage ;;
esac

run() {
    if [ "$tool" = asan ]; then
        ASAN_OPTIONS="detect_leaks=1:exitcode=$found" LSAN_OPTIONS='' "$@"
    else
        valgrind --quiet --read-inline-info=no --leak-check=full --error-exitcode="$found" \
            --suppressions="$suppressions" "$@"
    fi
}

passed=0
failed=0

# planted BUG
planted() {
    run "$programs/planted" "$backend" "$1"
}

# host MODE [COMMAND]: a fight, in which monsters outlive their enemies, and a swap-out.
host() {
    echo "allocator: {backend: $backend, release_after: 1s}" >"$config"
    printf '%s\n' 'load /wilds/wilds_4_2' 'tick 20' "${2:-}" swap 'tick 20' status |
        run "$programs/host" "$1" "$config" "$world"
}

# expect PATTERN COMMAND...: if the pattern is empty, the tool must be silent.
expect() {
    pattern=$1
    shift
    report=$("$@" 2>&1 >/dev/null)
    status=$?

    # Valgrind 3.19 does not know openat2(), which the loader tries first, and says so in five lines.
    report=$(printf '%s\n' "$report" | sed '/WARNING: unhandled .* syscall: 437$/,+4d')
    if [ -n "$pattern" ]; then
        [ "$status" -eq "$found" ] && printf '%s\n' "$report" | grep -q "$pattern"
    else
        [ "$status" -eq 0 ] && [ -z "$report" ]
    fi && {
        passed=$((passed + 1))
        return
    }
    failed=$((failed + 1))
    printf 'FAILED: %s, %s, %s: exit status %d\n%s\n' "$tool" "$backend" "$*" "$status" "$report"
}

for backend in pool calloc jemalloc mimalloc tcmalloc; do
    expect "$use_after_free" planted use-after-free
    expect "$leak" planted leak
    expect '' planted clean
    [ "$backend" != pool ] || expect "$use_after_free" host raw
    expect "$leak" host checked leak
    expect "$double_free" host checked double-free
    expect '' host checked
done

# Callgrind is no checker, so it must see the pool itself.
if [ "$tool" = valgrind ]; then
    profile_shows_the_pool() {
        echo 'allocator: {backend: pool}' >"$config"
        echo memory | valgrind --quiet --tool=callgrind --callgrind-out-file=/dev/null \
            "$programs/host" checked "$config" "$world" | grep -q '^pool '
    }
    expect '' profile_shows_the_pool
fi

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
