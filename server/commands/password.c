/* Hashing and checking passwords: with Argon2id, and with libcrypt for imported characters. */
#include "server/commands/password.h"

#include "common/base/util.h"
#include "server/base/text.h"

#include <crypt.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Argon2id. */

enum { DIGEST_SIZE = 32 };

struct parsed_hash {
    long kibibytes, passes;
    unsigned char salt[crypto_pwhash_SALTBYTES], digest[DIGEST_SIZE];
};

enum password_result password_hash(const char *password, char hash[PASSWORD_HASH_SIZE])
{
    return crypto_pwhash_str_alg(hash, password, strlen(password),
                                 crypto_pwhash_OPSLIMIT_INTERACTIVE, PASSWORD_MEMORY,
                                 crypto_pwhash_ALG_ARGON2ID13) == 0
               ? PASSWORD_OK
               : PASSWORD_NO_MEMORY;
}

static bool decode_base64(const char *text, unsigned char *bytes, size_t size)
{
    size_t length;
    return sodium_base642bin(bytes, size, text, strlen(text), NULL, &length, NULL,
                             sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0 &&
           length == size;
}

static bool parse_hash(const char *hash, struct parsed_hash *parsed)
{
    char kibibytes[11], passes[11], salt[64], digest[64];
    return sscanf(hash, "$argon2id$v=19$m=%10[0-9],t=%10[0-9],p=1$%63[^$]$%63s", kibibytes, passes,
                  salt, digest) == 4 &&
           text_to_long(kibibytes, crypto_pwhash_MEMLIMIT_MIN / KIB, INT32_MAX,
                        &parsed->kibibytes) &&
           text_to_long(passes, crypto_pwhash_OPSLIMIT_MIN, INT32_MAX, &parsed->passes) &&
           decode_base64(salt, parsed->salt, sizeof parsed->salt) &&
           decode_base64(digest, parsed->digest, sizeof parsed->digest);
}

/* crypto_pwhash_str_verify() would do all this. But in libsodium 1.0.18 it reports running out of
 * memory just as it reports a wrong password, with the same errno. */
enum password_result password_check(const char *password, const char *hash)
{
    struct parsed_hash stored;
    if (!parse_hash(hash, &stored))
        return PASSWORD_WRONG;
    unsigned char digest[DIGEST_SIZE];
    if (crypto_pwhash(digest, sizeof digest, password, strlen(password), stored.salt,
                      (unsigned long long)stored.passes, (size_t)stored.kibibytes * KIB,
                      crypto_pwhash_ALG_ARGON2ID13) != 0)
        return PASSWORD_NO_MEMORY;
    return sodium_memcmp(digest, stored.digest, sizeof digest) == 0 ? PASSWORD_OK : PASSWORD_WRONG;
}

/* -------------------------------------------------------------------------------------------------
 * Imported passwords. */

#define OLD_PREFIX "crypt"
#define HASH_DIGITS "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { DES_LENGTH = 13, SHORTEST_MODERN = 26, LONGEST_HASH = 200 };
_Static_assert(sizeof OLD_PREFIX + (size_t)2 * (LONGEST_HASH + 1) <= OLD_SECRET_SIZE,
               "two must fit");

/* The last digit of a DES hash holds only four bits, so it is one of 16 characters. That tells such
 * a hash from most plain passwords of the same length. */
static bool is_crypt_hash(const char *field)
{
    size_t length = strlen(field);
    if (length == DES_LENGTH && strspn(field, HASH_DIGITS) == length)
        return strchr(".26AEIMQUYcgkosw", field[length - 1]) != NULL;
    return *field == '$' && length >= SHORTEST_MODERN && length <= LONGEST_HASH &&
           strspn(field, HASH_DIGITS "$=,") == length &&
           crypt_checksalt(field) != CRYPT_SALT_INVALID;
}

/* `setting` is a salt or a whole hash. */
static enum password_result crypt_hash(const char *password, const char *setting,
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
    if (!is_crypt_hash(field)) {
        if (!crypt_gensalt_rn(NULL, 0, NULL, 0, salt, sizeof salt) ||
            crypt_hash(field, salt, hash) != PASSWORD_OK)
            return false;
        field = hash;
    }
    fb_buffer_printf(secret, "%s %s", secret->length > 0 ? "" : OLD_PREFIX, field);
    return !secret->failed;
}

bool old_password_is_in(const char *secret)
{
    return strncmp(secret, OLD_PREFIX " ", strlen(OLD_PREFIX " ")) == 0;
}

enum password_result old_password_check(const char *password, const char *secret)
{
    for (const char *next = strchr(secret, ' '); next; next = strchr(next + 1, ' ')) {
        char stored[CRYPT_OUTPUT_SIZE] = "", made[CRYPT_OUTPUT_SIZE] = "";
        memcpy(stored, next + 1, strnlen(next + 1, LONGEST_HASH));
        size_t length = strcspn(stored, " ");
        stored[length] = '\0';
        enum password_result result = crypt_hash(password, stored, made);
        if (result == PASSWORD_NO_MEMORY ||
            (result == PASSWORD_OK && sodium_memcmp(made, stored, length + 1) == 0))
            return result;
    }
    return PASSWORD_WRONG;
}

enum password_result secret_check(const char *password, const char *secret)
{
    return old_password_is_in(secret) ? old_password_check(password, secret)
                                      : password_check(password, secret);
}
