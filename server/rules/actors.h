#include "server/rules/base/actors.h"
