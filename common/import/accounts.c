#include "common/import/accounts.h"

#include "common/base/containers.h"
#include "common/format/reader.h"

#include <string.h>

/* A line is name:password:last login:characters, and perhaps more. */
enum { PASSWORD_FIELD = 1, CHARACTERS_FIELD = 3, LEAST_FIELDS };

struct account_member {
    const char *password; /* It follows the name. */
    UT_hash_handle hh;
    char character[];
};

static bool add_members(account_members *members, char *characters, const char *password)
{
    for (const char *name; (name = strsep(&characters, ";"));) {
        if (!*name || fbi_accounts_password(members, name))
            continue;
        struct account_member *member =
            calloc(1, sizeof *member + strlen(name) + 1 + strlen(password) + 1);
        if (!member)
            return false;
        char *after_name = stpcpy(member->character, name) + 1;
        stpcpy(after_name, password);
        member->password = after_name;
        HASH_ADD_STR(members->by_character, character, member);
        if (!HASH_ADDED(member)) {
            free(member);
            return false;
        }
    }
    return true;
}

static bool read_account(struct lines *lines, char *line, account_members *members)
{
    char *fields[LEAST_FIELDS];
    for (size_t i = 0; i < LEAST_FIELDS; i++)
        if (!(fields[i] = strsep(&line, ":")))
            return fbi_lines_fail(lines, lines_number(lines),
                                  "expected `name:password:last login:characters`");
    return add_members(members, fields[CHARACTERS_FIELD], fields[PASSWORD_FIELD]) ||
           fbi_lines_fail_memory(lines);
}

bool fbi_accounts_read(const struct read_context *context, struct span text,
                       account_members *members)
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_text(lines, context->name, text, context->error);
    bool ok = true;
    for (struct field field; ok && fbi_lines_next_field(lines, &field);) {
        /* Names and plain passwords may have spaces, so the two halves are put together again. */
        struct span last = field.value.length > 0 ? field.value : field.key;
        char *line = strndup(field.key.text, (size_t)(last.text + last.length - field.key.text));
        ok = line ? read_account(lines, line, members) : fbi_lines_fail_memory(lines);
        free(line);
    }
    return ok && !lines->failed;
}

void fbi_accounts_free(account_members *members)
{
    HASH_FREE_ALL(members->by_character, free);
}

const char *fbi_accounts_password(const account_members *members, const char *character)
{
    struct account_member *member;
    HASH_FIND_STR(members->by_character, character, member);
    return member ? member->password : NULL;
}
