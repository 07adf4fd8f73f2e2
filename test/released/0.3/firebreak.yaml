# Firebreak's settings. Every key is shown with its default.
# Any of them can be overridden: firebreak serve --set swap.timeout=10s
# SIGHUP or `reload` applies changes, except to the keys that are marked (restart).
# A relative path is taken from the folder of this file. ~/ and $NAME are expanded in paths.

world:
  path: maps              # holds `archetypes`, and the maps beside it or in maps/ (restart)
  archetypes: off         # or a file of archetypes or an arch tree; `path` then needs only maps (restart)
  cache: on               # keeps compiled maps in `cache` in the state folder; or a folder, or off (restart)
  treasure: on            # off rolls no random treasure, and leaves shops bare (restart)
  start:
    map: /town            # where new players appear
    x: off                # off means the map's enter square
    y: off

state: state              # the folder of the store and of operator.token (restart)
tick: 120ms               # the length of a tick; a player takes at most one step a tick

listen:                   # HOST:PORT or off; port 0 picks a free one (restart)
  telnet: 127.0.0.1:4000
  crossfire: 127.0.0.1:13327  # for Crossfire's client; if this default is taken, a free port is used
  http: 127.0.0.1:4080    # /play, the dashboard and /metrics; if this default is taken, a free port is used
  dashboard: off          # a separate address for the dashboard and /metrics, as in 127.0.0.1:4081

play:                     # playing in a browser, at /play on listen.http (restart)
  enabled: auto           # on, off, or auto: on only if listen.http is on loopback
  origins: []             # other sites whose pages may connect, as in [https://mud.example.org];
                          # with any, the dashboard and /metrics are served only at listen.dashboard

allocator:
  backend: pool           # pool, calloc, jemalloc, mimalloc, tcmalloc, or the path of a library
  release_after: 10s      # how long unused memory is kept; off keeps it for good
  reserve: 3MiB           # memory faulted in at start-up, so that the first loads take no page faults
  block_size: 16KiB       # pool only: 8KiB, 16KiB, 32KiB or 64KiB
  batch: 8                # pool only: blocks that a thread's cache takes or gives back at a time
  high: 64                # pool only: most empty blocks that a thread's cache keeps

swap:
  timeout: 60s            # how long a map stays after a player last saw it; off keeps maps loaded
  max_objects: off        # Crossfire's MAX_OBJECTS: above this many, idle maps are swapped out early
  max_objects_low: off    # once over max_objects, swap maps out until this many objects remain
  max_memory: auto        # like max_objects, but in bytes, such as 256MiB; auto follows the cgroup's limit
  reset: on               # whether maps return to their published state after their reset_timeout
  checkpoint: 1s          # how often changes are saved, and so the most that a crash can undo

game:
  monsters: on            # off stops monsters and generators; they then only block the way
  gates: walk             # gates open when walked into; with `signal`, only levers and the like move them

limits:
  connections: 2048       # at the limit, guests and idle players give way to characters
  login_timeout: 60s      # how long a connection may take to log in, not counting waits for the server

log:
  level: info             # the least that is logged: debug, info, warning or error; debug adds loads and swaps
