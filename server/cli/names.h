/* names.h - checking that the faces, animations, treasure lists and archetypes that objects name
 * exist. */
#ifndef SERVER_CLI_NAMES_H
#define SERVER_CLI_NAMES_H

#include <firebreak/folder.h>
#include <firebreak/object.h>

#include "server/cli/findings.h"

struct names;

/* Reads the world's pictures, animations and treasure lists, the last into the folder. A file that
 * cannot be read is a finding, and names of its kind then go unchecked. Both arguments must outlive
 * the result, which is NULL if memory ran out. */
struct names *names_open(struct fb_folder *folder, struct findings *findings);
void names_close(struct names *names); /* Accepts NULL. */

/* Checks the archetypes, and the frames of the animations. */
void names_check_assets(struct names *names);

/* Checks what an object of a map sets for itself. `start` is its `arch` line. */
void names_check_object(struct names *names, const struct fb_object *object,
                        struct fb_file_line start);

#endif
