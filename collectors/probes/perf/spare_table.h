// A thread with a table of descriptors of its own. The limit on open files applies to each table,
// so events that outnumber it are spread over such spare ones.
#pragma once

#include <stddef.h>

typedef struct SpareTable SpareTable;

// How many events can be opened in one.
size_t spare_table_room(void);

// NULL, with errno, on failure.
SpareTable *spare_table_open(void);
// Calls `job` there and waits for it, and takes over its errno. With NULL it calls it here.
void spare_table_run(SpareTable *spare, void (*job)(void *), void *argument);
// It takes NULL.
void spare_table_close(SpareTable *spare);
