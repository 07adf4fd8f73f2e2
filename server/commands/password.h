/* password.h - hashing and checking passwords. Any thread.
 *
 * A hash takes tens of milliseconds, and with Argon2id PASSWORD_MEMORY bytes, so keep these calls
 * off the loop. */
#ifndef SERVER_COMMANDS_PASSWORD_H
#define SERVER_COMMANDS_PASSWORD_H

#include <firebreak/buffer.h>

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

/* -------------------------------------------------------------------------------------------------
 * The passwords of an imported character, until its first login.
 *
 * An *old secret* is the word `crypt` and then, each after a space, hashes in a form that libcrypt
 * knows. A password that matches any of them is right. */

/* Room for two hashes, the character's and its account's. */
enum { OLD_SECRET_SIZE = 512 };

/* Adds the password field of one of Crossfire's files to `secret`, which starts empty. A field that
 * is not a hash is the password itself, and is hashed first. Returns false if that fails. */
bool old_password_add(struct fb_buffer *secret, const char *field);

/* Whether `secret` is an old secret, and so is for old_password_check(). */
bool old_password_is_in(const char *secret);
enum password_result old_password_check(const char *password, const char *secret);

/* Checks against a secret of either kind. */
enum password_result secret_check(const char *password, const char *secret);

#endif
