// A thread with a table of descriptors of its own. The limit on open files applies to each table,
// so events that outnumber it are spread over annexes.
#pragma once

#include <stddef.h>

typedef struct Annex Annex;

// How many events can be opened in one.
size_t annex_room(void);

// NULL, with errno, on failure.
Annex *annex_open(void);
// Calls `job` there and waits for it, and takes over its errno. With NULL it calls it here.
void annex_run(Annex *annex, void (*job)(void *), void *argument);
// It takes NULL.
void annex_close(Annex *annex);
