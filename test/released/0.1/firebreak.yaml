# Firebreak's settings. Every key is shown with its default.
# Any of them can be overridden: firebreak serve --set swap.timeout=10s
# SIGHUP or `reload` applies changes, except to the keys that are marked (restart).
# A relative path is taken from the folder of this file.

world:
  path: maps              # holds `archetypes`, and the maps beside it or in maps/ (restart)
  start:
    map: /town            # where new players appear
    x: off                # off means the map's enter square
    y: off

state: state              # the folder of the store and of operator.token (restart)
tick: 120ms               # a player takes at most one step a tick

listen:                   # HOST:PORT or off; port 0 picks a free one (restart)
  telnet: 127.0.0.1:4000
  crossfire: 127.0.0.1:13327  # for Crossfire's client; if this one is taken, a free port is used
  http: 127.0.0.1:4080    # the dashboard and /metrics; if this default is taken, a free port is used

allocator:
  backend: pool           # pool, calloc or jemalloc
  release_after: 10s      # how long unused memory is kept; off keeps it for good
  reserve: 3MiB           # faulted in at start-up, so that the first loads take no page faults
  block_size: 16KiB       # pool only: 8KiB, 16KiB, 32KiB or 64KiB
  batch: 8                # pool only: blocks that a thread's cache takes or gives back at a time
  high: 64                # pool only: most empty blocks that a thread's cache keeps

swap:
  timeout: 60s            # since a player last stood on or saw the map; off keeps maps loaded
  max_objects: off        # a number turns on Crossfire's MAX_OBJECTS: idle maps then go early
  max_objects_low: off    # once over max_objects, go down to this many
  max_memory: off         # the same idea in bytes, such as 256MiB
  reset: on               # whether maps return to their published state after their reset_timeout
  checkpoint: 1s          # how often changes are saved, and so the most that a crash can undo

game:
  monsters: on            # off stills monsters and generators; they then only block the way

limits:
  connections: 2048       # when they are used up, whoever has been logging in longest makes room
  login_timeout: 60s
