/* accounts.h - Crossfire's file of accounts, for the password that goes with each character. */
#ifndef COMMON_IMPORT_ACCOUNTS_H
#define COMMON_IMPORT_ACCOUNTS_H

#include "common/format/format.h"

typedef struct {
    struct account_member *by_character;
} account_members;

/* Reads `text` into `members`, which starts empty. Free that even after a failure. */
bool fbi_accounts_read(const struct read_context *context, struct span text,
                       account_members *members);
void fbi_accounts_free(account_members *members);

/* The password field of the first account that lists the character, or NULL. It is borrowed. */
const char *fbi_accounts_password(const account_members *members, const char *character);

#endif
