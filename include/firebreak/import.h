/* import.h - taking over the saved state of a Crossfire server. docs/import.md has the rules.
 * Any thread; the call waits for the disk. */
#ifndef FIREBREAK_IMPORT_H
#define FIREBREAK_IMPORT_H

#include <firebreak/buffer.h>
#include <firebreak/folder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The strings are borrowed for the call that this is passed to. A password is as Crossfire kept it:
 * a hash, or plain text. It is NULL if there is none. */
struct fb_old_character {
    const char *file, *name;
    const char *password, *account_password;
};

/* Writes the `secret` of the character's record (see player.h), and returns true. To leave the
 * character out, it fails with FB_INVALID and the reason. Any other failure ends the import. */
typedef bool fb_character_admitter(void *context, const struct fb_old_character *character,
                                   struct fb_buffer *secret, struct fb_error *error);

struct fb_import_options {
    const char *from; /* Crossfire's local data folder, which is only read. */
    const struct fb_folder *folder;
    const char *state; /* The store's folder, which is made if need be. */
    fb_character_admitter *admit;
    void *context;

    /* Gets a warning with the code "not-taken" for each thing that is left out, one with "bad-file"
     * for each file that cannot be read, and the usual ones of a load. May be zero. */
    struct fb_warning_sink findings;
};

/* The first four fields count the files that were taken. */
struct fb_import_census {
    size_t characters, private_maps, unique_items, overlays;
    size_t taken_before; /* Files that an earlier import took, and that are as they were. */
    size_t not_taken;
};

/* Imports in one transaction, so a failure or a crash imports nothing. The store records each file
 * that it takes, and never takes it again. Fails with FB_MALFORMED if any file is bad, and with
 * FB_BUSY if a world has the state folder. If root calls this, a new store belongs to the owner of
 * the state folder. */
bool fb_import(const struct fb_import_options *options, struct fb_import_census *census,
               struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
