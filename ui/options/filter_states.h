// The states of tasks and sockets, as people and other tools spell them.
#pragma once

#include "base/error.h"
#include "schema/schema.h"

// The field's value for "sleeping" or "TIME_WAIT". NULL where it has no such state, or no states.
const char *state_called(const Field *field, const char *word);
bool fail_unknown_state(const Field *field, const char *word, Error *error);
