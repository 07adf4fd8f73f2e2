/* password.h - hashing and checking passwords with Argon2id. Any thread.
 * Each call takes tens of milliseconds and PASSWORD_MEMORY bytes, so keep it off the loop. */
#ifndef SERVER_COMMANDS_PASSWORD_H
#define SERVER_COMMANDS_PASSWORD_H

#include <sodium.h>

enum {
    PASSWORD_HASH_SIZE = crypto_pwhash_STRBYTES,
    PASSWORD_MEMORY = crypto_pwhash_MEMLIMIT_INTERACTIVE,
};

enum password_result { PASSWORD_OK, PASSWORD_WRONG, PASSWORD_NO_MEMORY };

/* Never returns PASSWORD_WRONG. */
enum password_result password_hash(const char *password, char hash[PASSWORD_HASH_SIZE]);

/* No password matches a `hash` that is not in the form that password_hash() writes. */
enum password_result password_check(const char *password, const char *hash);

#endif
