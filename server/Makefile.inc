libserver_a_SOURCES = \
	server/base/lag.c \
	server/base/lag.h \
	server/base/log.c \
	server/base/log.h \
	server/base/system.c \
	server/base/system.h \
	server/base/text.c \
	server/base/text.h \
	server/game/character.c \
	server/game/command.c \
	server/game/door.c \
	server/game/event.c \
	server/game/event.h \
	server/game/game.c \
	server/game/game.h \
	server/game/internal.h \
	server/game/items.c \
	server/game/login.c \
	server/game/look.c \
	server/game/looks.c \
	server/game/looks.h \
	server/game/memory.c \
	server/game/move.c \
	server/game/operator.c \
	server/game/player.c \
	server/game/report.c \
	server/game/social.c \
	server/game/status.c \
	server/game/status.h \
	server/game/things.c \
	server/game/things.h \
	server/game/travel.c \
	server/game/view.c \
	server/game/view.h \
	server/game/watch.c \
	server/net/connection.c \
	server/net/connection.h \
	server/net/draw.c \
	server/net/draw.h \
	server/net/http.c \
	server/net/http.h \
	server/net/nap.c \
	server/net/nap.h \
	server/net/telnet.c \
	server/net/telnet.h \
	server/web/assets.c \
	server/web/assets.h \
	server/web/atlas.c \
	server/web/atlas.h \
	server/web/feed.c \
	server/web/feed.h \
	server/web/history.c \
	server/web/history.h \
	server/web/metrics.c \
	server/web/metrics.h \
	server/web/snapshot.c \
	server/web/snapshot.h \
	server/web/web.c \
	server/web/web.h \
	server/config.c \
	server/config.h \
	server/config_value.c \
	server/config_value.h \
	server/config_world.c \
	server/config_yaml.c \
	server/config_yaml.h \
	server/reload.c \
	server/server.c \
	server/server.h \
	server/token.c \
	server/token.h

# The assembler builds these into assets.o, unseen by the compiler's tracking of dependencies.
page_files = \
	server/web/page/charts.js \
	server/web/page/icon.svg \
	server/web/page/index.html \
	server/web/page/main.js \
	server/web/page/show.js \
	server/web/page/style.css \
	server/web/page/world.js
EXTRA_DIST += $(page_files)
AM_CPPFLAGS += -DPAGE_FOLDER='"$(srcdir)/server/web/page"'
server/web/assets.$(OBJEXT): $(page_files)
