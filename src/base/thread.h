// Background threads.
#pragma once

#include <pthread.h>

// Starts a thread that takes no signals, so that they all reach the main thread.
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

// Makes a condition whose waits have deadlines on the monotonic clock.
void condition_init(pthread_cond_t *condition);
