#!/usr/bin/env bash
# host.sh HOST WORLD MAP
# Plays the example host on each backend, or on those in $BACKENDS. MAP needs monsters that fight.
# HOST must be built with no sanitizer; planted.sh runs it under ASan and Valgrind.
set -euo pipefail

# shellcheck source=test/install/expect.sh
. "$(dirname "$0")/../install/expect.sh"
host=$1
world=$2
map=$3
read -ra backends <<<"${BACKENDS:-pool calloc jemalloc}"

for backend in "${backends[@]}"; do
    echo "allocator: {backend: $backend, reserve: 0, release_after: 1s}" >"$scratch/$backend"
done

# play MODE BACKEND COMMAND...
play() {
    printf '%s\n' "${@:3}" | "$host" "$1" "$scratch/$2" "$world"
}

# The player's enemy is read while it lives, once it is freed, and once its memory has gone back.
# The second visit uses the same addresses again.
visit=("load $map" status "tick 40" status swap status "tick 40" status)
outcome=$(play raw pool "${visit[@]}" "${visit[@]}")
some='[1-9]*([0-9])'
expect "$some objects, 0 hits, 0 kills, 0 enemies lost; the player hunts !(nobody)" sed -n 1p <<<"$outcome"
expect "0 objects, $some hits, $some kills, $some enemies lost; the player hunts nobody" \
    sed -n 4p <<<"$outcome"

# With no reserve the pool then holds nothing, so that last read was of memory that had gone back.
expect '*pool +( )0 +( )0 B * 0 B +( )0 B*the player hunts nobody' \
    play raw pool "load $map" "tick 40" swap "tick 40" memory status

for backend in "${backends[@]}"; do
    expect "$outcome" play checked "$backend" "${visit[@]}" "${visit[@]}"
    expect_status 1 'host: object 1 was never freed' play checked "$backend" leak "load $map"
    expect '*Double frees: 1.' play checked "$backend" double-free memory

    # A reload in the middle of a fight changes the backend, and nothing in the game.
    for next in "${backends[@]}"; do
        expect "$outcome" play checked "$backend" "load $map" status "tick 3" \
            "reload $scratch/$next" "tick 37" "${visit[@]:3}" "${visit[@]}"
        expect "backend *"$'\n'"$next *" play checked "$backend" "reload $scratch/$next" memory
    done
done

refusal='host: this program reads objects after freeing them*calloc*'
expect_status 1 "$refusal" play raw calloc
expect_status 1 "$refusal"$'\npool *' play raw pool "reload $scratch/calloc" memory

echo 'allocator: {backend: pol}' >"$scratch/misspelt"
expect_status 1 'host: */misspelt:1: *pol*pool*' play checked misspelt
expect_status 1 $'host: */misspelt:1: *\nbackend *\ncalloc *' \
    play checked calloc "reload $scratch/misspelt" memory
expect_status 1 'host: */nowhere*' play checked pool "load /nowhere"
expect_status 1 'host: *soon* is not a number of ticks' play checked pool "tick soon"
expect_status 1 'host: unknown command *dance*' play checked pool dance
expect_status 2 'usage: *' "$host"
