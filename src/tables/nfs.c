#include "tables/nfs.h"

#include "model/evaluate.h"
#include "tables/define.h"

bool is_channel_of_nfs(const char *channel)
{
    return channel != NULL && (strstr(channel, "rpc_") != NULL || strstr(channel, "nfs") != NULL);
}

DEFINE_TABLE(nfs, NFS_COLUMNS, NFS_FIELDS, .help = "Each NFS mount, those of containers too.",
             .source = "/proc/PID/mountstats", .falls_when_remade = true);

DEFINE_TABLE(nfs_waiter, NFS_WAITER_COLUMNS, NFS_WAITER_FIELDS,
             .help = "The threads that are blocked on NFS.", .source = "/proc/PID/task/TID");
