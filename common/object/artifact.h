/* artifact.h - what an `artifact NAME` line gives an object. Any thread.
 *
 * A kind keeps only its own lines and the number of its artifact, so it is written back as it was
 * read. What the artifact supplies is worked out when it is asked for. The artifact overrides the
 * lines before its own, and is overridden by those after it.
 *
 * A world's artifacts are a second set of archetypes, in which names repeat. Each has the lines of
 * its entry, its `title`, and its list of what it fits under the custom key ARTIFACT_ALLOWED. */
#ifndef COMMON_OBJECT_ARTIFACT_H
#define COMMON_OBJECT_ARTIFACT_H

#include "common/object/kind.h"

#define ARTIFACT_ALLOWED "Allowed"

/* The index of the kind's last `artifact` line, which is the one that counts, or SIZE_MAX. */
static inline size_t artifact_line(const struct kind *kind)
{
    size_t i = kind->count;
    while (i-- > 0 && kind->attributes[i].key != FB_KEY_ARTIFACT)
        continue;
    return i;
}

/* Finishes a new kind that has an `artifact` line. If no entry fits, the line does nothing. */
void fbi_artifact_attach(struct kind *kind);

/* These two take a kind that has an artifact, and the value that `key` would have without it. */
int64_t fbi_artifact_int(const struct kind *kind, enum fb_key key, int64_t value);
const char *fbi_artifact_text(const struct kind *kind, enum fb_key key, const char *value);

#endif
