# What the scripts in this folder share. They stop at the first check that fails.
# shellcheck shell=bash

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# expect PATTERN COMMAND...: the command succeeds, and all that it prints matches the glob.
expect() {
    expect_status 0 "$@"
}

# expect_status STATUS PATTERN COMMAND...
expect_status() {
    local output status=0
    output=$("${@:3}" 2>&1) || status=$?
    # shellcheck disable=SC2053
    [[ $status == "$1" && $output == $2 ]] ||
        fail "\`${*:3}\` should exit with $1 and print"$'\n'"$2"$'\n'"but it exited with $status and printed"$'\n'"$output"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
