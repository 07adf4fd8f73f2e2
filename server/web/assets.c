#include "server/web/assets.h"

#include "common/base/util.h"
#include "server/base/embed.h"

#include <string.h>

EMBED(index_html, "server/web/dashboard/index.html");
EMBED(icon_svg, "server/web/dashboard/icon.svg");
EMBED(style_css, "server/web/dashboard/style.css");
EMBED(main_js, "server/web/dashboard/main.js");
EMBED(charts_js, "server/web/dashboard/charts.js");
EMBED(show_js, "server/web/dashboard/show.js");
EMBED(world_js, "server/web/dashboard/world.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const struct asset assets[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/icon.svg", "image/svg+xml", icon_svg},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/main.js", SCRIPT, main_js},
    {"/charts.js", SCRIPT, charts_js},
    {"/show.js", SCRIPT, show_js},
    {"/world.js", SCRIPT, world_js},
};

const struct asset *asset_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}
