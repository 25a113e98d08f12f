// A netlink socket to the taskstats family. Every request needs CAP_NET_ADMIN.
#pragma once

#include "collectors/task/taskstats/taskstats_reply.h"

typedef struct TaskstatsSocket TaskstatsSocket;

// This many replies fit the socket's buffer.
enum { TASKSTATS_BATCH = 32 };

// NULL, with errno, where taskstats is missing or not permitted.
TaskstatsSocket *taskstats_open(void);
// Takes NULL.
void taskstats_close(TaskstatsSocket *socket);

// Whether the kernel's version of taskstats is below 12.
bool taskstats_has_old_records(const TaskstatsSocket *socket);

// Asks about up to TASKSTATS_BATCH threads. The replies are waiting when it returns.
void taskstats_request(TaskstatsSocket *socket, const int32_t tids[], size_t count);
// Asks for a record of every thread that ends on the CPUs in a list such as "0-63".
bool taskstats_listen(TaskstatsSocket *socket, Span cpus);

typedef void (*TaskstatsVisitor)(TaskstatsReply *reply, void *context);

// Visits the replies or records that are waiting.
void taskstats_receive(TaskstatsSocket *socket, uint32_t ticks_per_second, TaskstatsVisitor visit,
                       void *context);
// How many records the kernel has dropped for lack of room.
uint64_t taskstats_dropped(const TaskstatsSocket *socket);
