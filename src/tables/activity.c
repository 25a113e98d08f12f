#include "tables/activity.h"

const char *const activity_names[ACTIVITIES] = {
    [ON_CPU] = "cpu",
    [ON_RUN_QUEUE] = "run_queue",
    [ON_THROTTLED] = "throttled",
    [ON_DISK] = "disk",
    [ON_MEMORY] = "memory",
    [ON_LOCK] = "lock",
    [ON_FILE_LOCK] = "file_lock",
    [ON_PIPE] = "pipe",
    [ON_SOCKET] = "socket",
    [ON_CHILD] = "child",
    [ON_SLEEP] = "sleep",
    [ON_IDLE] = "idle",
    [ON_STOPPED] = "stopped",
    [ON_OTHER] = "other",
};
