#include "server/web/assets.h"

#include "common/base/util.h"
#include "server/base/embed.h"

#include <string.h>

EMBED(index_html, "server/web/dashboard/index.html");
EMBED(icon_svg, "server/web/dashboard/icon.svg");
EMBED(style_css, "server/web/dashboard/style.css");
EMBED(catalogue_js, "server/web/dashboard/catalogue.js");
EMBED(charts_js, "server/web/dashboard/charts.js");
EMBED(details_js, "server/web/dashboard/details.js");
EMBED(explorer_js, "server/web/dashboard/explorer.js");
EMBED(feed_js, "server/web/dashboard/feed.js");
EMBED(lists_js, "server/web/dashboard/lists.js");
EMBED(main_js, "server/web/dashboard/main.js");
EMBED(markers_js, "server/web/dashboard/markers.js");
EMBED(notices_js, "server/web/dashboard/notices.js");
EMBED(show_js, "server/web/dashboard/show.js");
EMBED(table_js, "server/web/dashboard/table.js");
EMBED(world_js, "server/web/dashboard/world.js");
EMBED(zoom_js, "server/web/dashboard/zoom.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const struct asset assets[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/icon.svg", "image/svg+xml", icon_svg},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/catalogue.js", SCRIPT, catalogue_js},
    {"/charts.js", SCRIPT, charts_js},
    {"/details.js", SCRIPT, details_js},
    {"/explorer.js", SCRIPT, explorer_js},
    {"/feed.js", SCRIPT, feed_js},
    {"/lists.js", SCRIPT, lists_js},
    {"/main.js", SCRIPT, main_js},
    {"/markers.js", SCRIPT, markers_js},
    {"/notices.js", SCRIPT, notices_js},
    {"/show.js", SCRIPT, show_js},
    {"/table.js", SCRIPT, table_js},
    {"/world.js", SCRIPT, world_js},
    {"/zoom.js", SCRIPT, zoom_js},
};

const struct asset *asset_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}
