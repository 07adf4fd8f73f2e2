/* detector.h - detectors, which look on their square for what their `slaying` names, and send when
 * it comes or goes. */
#ifndef SERVER_RULES_DETECTOR_H
#define SERVER_RULES_DETECTOR_H

#include "server/rules/behaviour.h"

extern const struct behaviour detector_behaviour;

#endif
