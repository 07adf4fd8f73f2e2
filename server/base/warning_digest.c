#include "server/base/warning_digest.h"

#include "common/base/util.h"

#include <string.h>

static bool is_first_of_kind(struct warning_digest *digest, const char *code)
{
    for (size_t i = 0; i < COUNT_OF(digest->codes); i++) {
        if (!digest->codes[i]) {
            digest->codes[i] = code;
            break;
        }
        if (strcmp(digest->codes[i], code) == 0)
            return false;
    }
    return true;
}

void warning_digest_add(void *context, const struct fb_warning *warning)
{
    struct warning_digest *digest = context;
    if (!is_first_of_kind(digest, warning->code))
        digest->left_out++;
    else if (warning->line > 0)
        log_write(digest->log, LOG_WARNING, "%s:%u: %s", warning->file, warning->line,
                  warning->message);
    else
        log_write(digest->log, LOG_WARNING, "%s: %s", warning->file, warning->message);
}

void warning_digest_finish(const struct warning_digest *digest)
{
    if (digest->left_out > 0)
        log_write(digest->log, LOG_WARNING, "%zu more like that; `firebreak check` lists them all",
                  digest->left_out);
}
