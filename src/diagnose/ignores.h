// Findings that the user does not want to hear of.
#pragma once

#include "base/allocate.h"
#include "diagnose/kinds.h"

// Both may hold wildcards.
// The subject of a finding in another network namespace is like "eth0 in web".
#define PLACE_SEPARATOR " in "

typedef struct Ignore {
    char *id;
    char *subject; // NULL for every subject
} Ignore;

typedef ARRAY_OF(Ignore) Ignores;

void ignores_free(Ignores *ignores);

bool ignore_names_kind(const Ignore *ignore, Kind kind);
bool ignores_cover(const Ignores *ignores, Kind kind, const char *subject);
