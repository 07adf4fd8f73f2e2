/* old_password.h - the passwords of an imported character, until its first login. Any thread.
 *
 * An *old secret* is the word `crypt` and then, each after a space, hashes in a form that libcrypt
 * knows. A password that matches any of them is right. */
#ifndef SERVER_COMMANDS_OLD_PASSWORD_H
#define SERVER_COMMANDS_OLD_PASSWORD_H

#include <firebreak/buffer.h>

#include "server/commands/password.h"

/* Room for two hashes, the character's and its account's. */
enum { OLD_SECRET_SIZE = 512 };

/* Adds a password field of Crossfire's to `secret`, which starts empty. A field that is no hash is
 * the password itself, and is hashed first. Returns false if that fails. */
bool old_password_add(struct fb_buffer *secret, const char *field);

bool old_password_is_in(const char *secret);
enum password_result old_password_check(const char *password, const char *secret);

#endif
