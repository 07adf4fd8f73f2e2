#include "server/web/assets.h"

#include "common/base/util.h"

#include <string.h>

/* Declares `name` as a string that holds a file of page/. The assembler reads the file, so the
 * compiler knows nothing of the dependency, and Makefile.inc has to state it. */
#define EMBED(name, file)                                             \
    __asm__(".pushsection .rodata\n" #name ":\n"                      \
            ".incbin \"" PAGE_FOLDER "/" file "\"\n"                  \
            ".byte 0\n"                                               \
            ".popsection");                                           \
    extern const char name[] /* NOLINT(bugprone-macro-parentheses) */ \
        __attribute__((visibility("hidden")))

/* For tools that compile this from the root of the source, without the Makefile. */
#ifndef PAGE_FOLDER
#define PAGE_FOLDER "server/web/page"
#endif

EMBED(index_html, "index.html");
EMBED(icon_svg, "icon.svg");
EMBED(style_css, "style.css");
EMBED(main_js, "main.js");
EMBED(charts_js, "charts.js");
EMBED(show_js, "show.js");
EMBED(world_js, "world.js");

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
