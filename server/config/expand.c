#include "server/config/expand.h"

#include <firebreak/buffer.h>

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 255 };

/* An empty one is refused too, or `$DATA/game` would become `/game`. */
static bool append_variable(const char *name, struct fb_buffer *out, struct fb_error *error)
{
    const char *value = getenv(name);
    if (!value || !*value)
        return fb_fail(error, FB_INVALID, "the environment variable $%s is %s", name,
                       value ? "empty" : "not set");
    fb_buffer_puts(out, value);
    return true;
}

/* Each of the next two moves `*text` past what it has replaced. */
static bool expand_home(const char **text, struct fb_buffer *out, struct fb_error *error)
{
    char name[LONGEST_NAME + 1], scratch[4096];
    size_t length = strcspn(*text, "/");
    snprintf(name, sizeof name, "%.*s", (int)length - 1, *text + 1);
    *text += length;
    if (!*name)
        return append_variable("HOME", out, error);

    struct passwd entry, *user;
    if (getpwnam_r(name, &entry, scratch, sizeof scratch, &user) != 0 || !user)
        return fb_fail(error, FB_INVALID, "there is no user `%s`; a folder in your home is `~/%s`",
                       name, name);
    fb_buffer_puts(out, user->pw_dir);
    return true;
}

static bool expand_variable(const char **text, struct fb_buffer *out, struct fb_error *error)
{
    bool has_braces = (*text)[1] == '{';
    const char *start = *text + 1 + has_braces, *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == start || (has_braces && *end != '}'))
        return fb_fail(error, FB_INVALID, "`%s` is neither $NAME nor ${NAME}", *text);
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)(end - start), start);
    *text = end + has_braces;
    return append_variable(name, out, error);
}

static bool expand(const char *text, struct fb_buffer *out, struct fb_error *error)
{
    bool ok = *text != '~' || expand_home(&text, out, error);
    while (ok && *text) {
        if (text[0] == '$' && text[1] &&
            (isalpha((unsigned char)text[1]) || strchr("_{(", text[1])))
            ok = expand_variable(&text, out, error);
        else
            fb_buffer_append(out, text++, 1);
    }
    return ok && (!out->failed || fb_fail_memory(error));
}

static bool place(const char *text, const char *file, char path[PATH_MAX], struct fb_error *error)
{
    const char *slash = file && text[0] != '/' ? strrchr(file, '/') : NULL;
    memset(path, 0, PATH_MAX);
    return snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash - file) + 1 : 0,
                    slash ? file : "", text) < PATH_MAX ||
           fb_fail(error, FB_INVALID, "the path is too long");
}

bool expand_path(const char *text, const char *file, char path[PATH_MAX], struct fb_error *error)
{
    /* A folder that really has such a name may hold a game, which must not seem to vanish. */
    bool is_in_home = text[0] == '~' && (text[1] == '/' || !text[1]);
    if (!is_in_home && place(text, file, path, error) && access(path, F_OK) == 0)
        return true;

    struct fb_buffer expanded = {0};
    bool ok = expand(text, &expanded, error) && place(fb_buffer_text(&expanded), file, path, error);
    fb_buffer_free(&expanded);
    return ok;
}
