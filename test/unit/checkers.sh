#!/bin/sh
# Proves that a memory checker can see into every backend: it must report a planted use-after-free
# and a planted leak, and say nothing of a clean run.
#
# For asan, `planted` must be built with --enable-sanitizer=address; for valgrind, with none.
set -u

usage() {
    echo "usage: $0 asan|valgrind PATH_TO_PLANTED" >&2
    exit 2
}

[ $# -eq 2 ] || usage
tool=$1
planted=$2

# The tool exits with this when it has found something, which tells that from a crash.
found=99

case $tool in
asan)
    use_after_free='AddressSanitizer: \(heap-use-after-free\|use-after-poison\)'
    leak='LeakSanitizer: detected memory leaks'
    ;;
valgrind)
    use_after_free='Invalid read of size'
    leak='are definitely lost'
    ;;
*) usage ;;
esac

run() {
    if [ "$tool" = asan ]; then
        ASAN_OPTIONS="detect_leaks=1:exitcode=$found" LSAN_OPTIONS='' "$planted" "$@"
    else
        valgrind --quiet --leak-check=full --error-exitcode="$found" "$planted" "$@"
    fi
}

passed=0
failed=0

# expect BACKEND BUG [PATTERN]: without a pattern, the tool must be silent.
expect() {
    report=$(run "$1" "$2" 2>&1 >/dev/null)
    status=$?
    if [ $# -eq 3 ]; then
        [ "$status" -eq "$found" ] && printf '%s\n' "$report" | grep -q "$3"
    else
        [ "$status" -eq 0 ] && [ -z "$report" ]
    fi && {
        passed=$((passed + 1))
        return
    }
    failed=$((failed + 1))
    printf 'FAILED: %s, %s, %s: exit status %d\n%s\n' "$tool" "$1" "$2" "$status" "$report"
}

for backend in pool calloc jemalloc; do
    expect "$backend" use-after-free "$use_after_free"
    expect "$backend" leak "$leak"
    expect "$backend" clean
done

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
