#include "server/commands/old_password.h"

#include <crypt.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "crypt"
#define HASH_DIGITS "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { DES_LENGTH = 13, SHORTEST_MODERN = 26, LONGEST_HASH = 200 };
_Static_assert(sizeof PREFIX + (size_t)2 * (LONGEST_HASH + 1) <= OLD_SECRET_SIZE, "two must fit");

/* The last digit of a DES hash holds only four bits, which tells it from most plain passwords of
 * that length. */
static bool is_hash(const char *field)
{
    size_t length = strlen(field);
    if (length == DES_LENGTH && strspn(field, HASH_DIGITS) == length)
        return strchr(".26AEIMQUYcgkosw", field[length - 1]) != NULL;
    return *field == '$' && length >= SHORTEST_MODERN && length <= LONGEST_HASH &&
           strspn(field, HASH_DIGITS "$=,") == length &&
           crypt_checksalt(field) != CRYPT_SALT_INVALID;
}

/* `setting` is a salt or a whole hash. */
static enum password_result make_hash(const char *password, const char *setting,
                                      char hash[CRYPT_OUTPUT_SIZE])
{
    void *work = NULL;
    int size = 0;
    const char *made = crypt_ra(password, setting, &work, &size);
    enum password_result failure = errno == ENOMEM ? PASSWORD_NO_MEMORY : PASSWORD_WRONG;
    if (made)
        stpcpy(hash, made);
    if (work)
        sodium_memzero(work, (size_t)size);
    free(work);
    return made ? PASSWORD_OK : failure;
}

bool old_password_add(struct fb_buffer *secret, const char *field)
{
    char salt[CRYPT_GENSALT_OUTPUT_SIZE], hash[CRYPT_OUTPUT_SIZE];
    if (!is_hash(field)) {
        if (!crypt_gensalt_rn(NULL, 0, NULL, 0, salt, sizeof salt) ||
            make_hash(field, salt, hash) != PASSWORD_OK)
            return false;
        field = hash;
    }
    fb_buffer_printf(secret, "%s %s", secret->length > 0 ? "" : PREFIX, field);
    return !secret->failed;
}

bool old_password_is_in(const char *secret)
{
    return strncmp(secret, PREFIX " ", strlen(PREFIX " ")) == 0;
}

enum password_result old_password_check(const char *password, const char *secret)
{
    for (const char *next = strchr(secret, ' '); next; next = strchr(next + 1, ' ')) {
        char stored[CRYPT_OUTPUT_SIZE] = "", made[CRYPT_OUTPUT_SIZE] = "";
        memcpy(stored, next + 1, strnlen(next + 1, LONGEST_HASH));
        size_t length = strcspn(stored, " ");
        stored[length] = '\0';
        enum password_result result = make_hash(password, stored, made);
        if (result == PASSWORD_NO_MEMORY ||
            (result == PASSWORD_OK && sodium_memcmp(made, stored, length + 1) == 0))
            return result;
    }
    return PASSWORD_WRONG;
}
