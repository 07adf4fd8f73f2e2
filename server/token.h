/* token.h - the secret that makes a player an operator. */
#ifndef SERVER_TOKEN_H
#define SERVER_TOKEN_H

#include <firebreak/error.h>

enum { TOKEN_SIZE = 128 };

/* Reads `operator.token` in the state folder. If it is missing or empty it is made, with a random
 * token and for its owner's eyes only. */
bool token_load(const char *state, char token[TOKEN_SIZE], struct fb_error *error);

#endif
