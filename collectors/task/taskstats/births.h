// The process of each task that started lately, from the kernel's process events connector.
// Before version 12 of taskstats, exit records do not say.
#pragma once

#include <stdint.h>

typedef struct Births Births;

// NULL where the connector is missing or not permitted. The others take NULL.
Births *births_new(void);
void births_free(Births *births);

// Takes in the tasks that started since the last call, and forgets those from before the one
// before. The kernel tells of a task before it lets it run, so that is never later than its record.
void births_receive(Births *births);
// 0 if unknown.
int32_t births_process_of(const Births *births, int32_t tid);
