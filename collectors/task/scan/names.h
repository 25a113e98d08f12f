// Command lines and user names. Reading either can hang (on a process's memory lock, on a
// directory server), so workers read them, and they arrive in a later snapshot.
#pragma once

#include "collectors/task/scan/scan.h"

typedef struct Names Names;

Names *names_new(void);
void names_free(Names *names);

void names_ask_command(Names *names, Scan *scan, Process *process);
// The user's name or, until that arrives, the number. It lasts until names_collect.
const char *names_user(Names *names, const Scan *scan, uint32_t uid);

// Waits briefly for what was asked, and writes all that has arrived to the rows.
void names_collect(Names *names, Scan *scan);
