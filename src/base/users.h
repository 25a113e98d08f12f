// Users' names and ids. A search waits for as long as the machine's directory service takes.
#pragma once

#include <stdint.h>

// NULL if the user has no name. Release it with free().
char *user_name_of(uint32_t uid);
bool user_id_of(const char *name, uint32_t *uid);
