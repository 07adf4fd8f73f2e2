/* log.h - finding damage to SQLite's write-ahead log. */
#ifndef COMMON_STORE_LOG_H
#define COMMON_STORE_LOG_H

#include <stdbool.h>

/* Whether SQLite would silently drop commits from the log of the store at `file`. */
bool fbi_store_log_is_damaged(const char *file);

#endif
