/* characters.h - importing characters, and keeping track of whose each name is. */
#ifndef COMMON_IMPORT_CHARACTERS_H
#define COMMON_IMPORT_CHARACTERS_H

#include "common/import/accounts.h"
#include "common/import/contents.h"

/* Start from all zeroes. */
struct roster {
    struct roster_entry *by_key; /* Every name in the store. */
    account_members accounts;
    int64_t last_reset; /* A new character has missed no reset up to this one. */
};

/* Reads the store's names. Call it outside the transaction. */
bool fbi_roster_read(struct importer *importer, struct roster *roster);
void fbi_roster_free(struct roster *roster);

/* Notes that an earlier import took the character from the file that it has now. */
void fbi_roster_note_imported(struct roster *roster, const char *name);

/* Whether the store's character of that name is the one in the folder being imported. */
bool fbi_roster_is_imported(const struct roster *roster, const char *name);

/* Stores the character, or lists it as not taken. */
bool fbi_character_import(struct importer *importer, struct roster *roster,
                          const struct saved_file *file, const struct contents *contents);

#endif
