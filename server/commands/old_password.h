#include "server/commands/password.h"
