#include "server/commands/password.h"

#include "common/base/util.h"
#include "server/base/text.h"

#include <stdio.h>
#include <string.h>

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

static bool decode(const char *text, unsigned char *bytes, size_t size)
{
    size_t length;
    return sodium_base642bin(bytes, size, text, strlen(text), NULL, &length, NULL,
                             sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0 &&
           length == size;
}

static bool parse(const char *hash, struct parsed_hash *parsed)
{
    char kibibytes[11], passes[11], salt[64], digest[64];
    return sscanf(hash, "$argon2id$v=19$m=%10[0-9],t=%10[0-9],p=1$%63[^$]$%63s", kibibytes, passes,
                  salt, digest) == 4 &&
           text_to_long(kibibytes, crypto_pwhash_MEMLIMIT_MIN / KIB, INT32_MAX,
                        &parsed->kibibytes) &&
           text_to_long(passes, crypto_pwhash_OPSLIMIT_MIN, INT32_MAX, &parsed->passes) &&
           decode(salt, parsed->salt, sizeof parsed->salt) &&
           decode(digest, parsed->digest, sizeof parsed->digest);
}

/* crypto_pwhash_str_verify() would do all this, but libsodium 1.0.18 reports a hash that found no
 * memory as a mismatch, with the same errno. */
enum password_result password_check(const char *password, const char *hash)
{
    struct parsed_hash stored;
    if (!parse(hash, &stored))
        return PASSWORD_WRONG;
    unsigned char digest[DIGEST_SIZE];
    if (crypto_pwhash(digest, sizeof digest, password, strlen(password), stored.salt,
                      (unsigned long long)stored.passes, (size_t)stored.kibibytes * KIB,
                      crypto_pwhash_ALG_ARGON2ID13) != 0)
        return PASSWORD_NO_MEMORY;
    return sodium_memcmp(digest, stored.digest, sizeof digest) == 0 ? PASSWORD_OK : PASSWORD_WRONG;
}
