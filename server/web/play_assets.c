#include "server/web/play_assets.h"

#include "common/base/util.h"
#include "server/base/embed.h"

#include <string.h>

EMBED(play_controls_js, "server/web/play/controls.js");
EMBED(play_dom_js, "server/web/play/dom.js");
EMBED(play_figures_js, "server/web/play/figures.js");
EMBED(play_index_html, "server/web/play/index.html");
EMBED(play_link_js, "server/web/play/link.js");
EMBED(play_log_js, "server/web/play/log.js");
EMBED(play_login_js, "server/web/play/login.js");
EMBED(play_main_js, "server/web/play/main.js");
EMBED(play_packet_js, "server/web/play/packet.js");
EMBED(play_pictures_js, "server/web/play/pictures.js");
EMBED(play_prompt_js, "server/web/play/prompt.js");
EMBED(play_route_js, "server/web/play/route.js");
EMBED(play_sketches_js, "server/web/play/sketches.js");
EMBED(play_squares_js, "server/web/play/squares.js");
EMBED(play_style_css, "server/web/play/style.css");
EMBED(play_things_js, "server/web/play/things.js");
EMBED(play_tiles_js, "server/web/play/tiles.js");
EMBED(play_units_js, "server/web/play/units.js");
EMBED(play_view_js, "server/web/play/view.js");
EMBED(play_walker_js, "server/web/play/walker.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const struct asset assets[] = {
    {"/play", "text/html; charset=utf-8", play_index_html},
    {"/play/style.css", "text/css; charset=utf-8", play_style_css},
    {"/play/controls.js", SCRIPT, play_controls_js},
    {"/play/dom.js", SCRIPT, play_dom_js},
    {"/play/figures.js", SCRIPT, play_figures_js},
    {"/play/link.js", SCRIPT, play_link_js},
    {"/play/log.js", SCRIPT, play_log_js},
    {"/play/login.js", SCRIPT, play_login_js},
    {"/play/main.js", SCRIPT, play_main_js},
    {"/play/packet.js", SCRIPT, play_packet_js},
    {"/play/pictures.js", SCRIPT, play_pictures_js},
    {"/play/prompt.js", SCRIPT, play_prompt_js},
    {"/play/route.js", SCRIPT, play_route_js},
    {"/play/sketches.js", SCRIPT, play_sketches_js},
    {"/play/squares.js", SCRIPT, play_squares_js},
    {"/play/things.js", SCRIPT, play_things_js},
    {"/play/tiles.js", SCRIPT, play_tiles_js},
    {"/play/units.js", SCRIPT, play_units_js},
    {"/play/view.js", SCRIPT, play_view_js},
    {"/play/walker.js", SCRIPT, play_walker_js},
};

const struct asset *play_asset_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}
