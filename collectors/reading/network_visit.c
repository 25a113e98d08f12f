#include "collectors/reading/network_visit.h"

#include "tables/netns.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static void close_quietly(int descriptor)
{
    const int error_number = errno;
    if (descriptor >= 0) {
        close(descriptor);
    }
    errno = error_number;
}

static NetworkVisit from_outside(pid_t resident)
{
    NetworkVisit visit = {};
    if (resident != 0) {
        snprintf(visit.folder, sizeof visit.folder, "proc/%d/net", resident);
    }
    return visit;
}

// Closes `there`. Entering its own namespace first proves that the thread can come back.
static NetworkVisit enter(KernelFiles *files, int there, pid_t resident)
{
    const int home = there >= 0 ? kernel_open(files, "proc/thread-self/ns/net") : -1;
    const bool is_inside =
        home >= 0 && setns(home, CLONE_NEWNET) == 0 && setns(there, CLONE_NEWNET) == 0;
    close_quietly(there);
    if (!is_inside) {
        close_quietly(home);
        return from_outside(resident);
    }
    return (NetworkVisit){true, home, "proc/thread-self/net"};
}

static int open_with(KernelFiles *files, pid_t resident)
{
    return kernel_open(files, "proc/%d/ns/net", resident);
}

NetworkVisit network_enter_with(KernelFiles *files, pid_t resident)
{
    return enter(files, open_with(files, resident), resident);
}

static pid_t resident_of(const Row *netns)
{
    return (pid_t)row_signed(netns, NETNS_PID);
}

// The process may have moved on, and the file may have been replaced.
int network_open(KernelFiles *files, const Row *netns)
{
    const int descriptor =
        row_knows(netns, NETNS_PID)
            ? open_with(files, resident_of(netns))
            : kernel_open(files, NAMED_NETWORKS_FOLDER "/%s", row_text(netns, NETNS_FILE));
    struct stat status;
    if (descriptor >= 0 &&
        (fstat(descriptor, &status) != 0 || status.st_ino != row_number(netns, NETNS_NUMBER))) {
        close(descriptor);
        errno = ESRCH;
        return -1;
    }
    return descriptor;
}

NetworkVisit network_enter(const Collection *collection, const Row *netns)
{
    if (!collection->is_live) {
        return from_outside(resident_of(netns));
    }
    const int there = network_open(collection->files, netns);
    const bool has_left = there < 0 && errno == ESRCH;
    return enter(collection->files, there, has_left ? 0 : resident_of(netns));
}

NetworkVisit network_approach(const Collection *collection, const Row *netns)
{
    return row_knows(netns, NETNS_PID) ? from_outside(resident_of(netns))
                                       : network_enter(collection, netns);
}

void network_leave(const NetworkVisit *visit)
{
    if (visit->is_inside) {
        const int error_number = errno;
        setns(visit->home, CLONE_NEWNET);
        close(visit->home);
        errno = error_number;
    }
}

static uint64_t inode_in(Span target)
{
    uint64_t inode = 0;
    return span_take_prefix(&target, "net:[") && span_take_unsigned(&target, &inode) ? inode : 0;
}

uint64_t network_namespace_of(KernelFiles *files, pid_t id)
{
    Span target;
    return kernel_read_link(files, &target, "proc/%d/ns/net", id) ? inode_in(target) : 0;
}

uint64_t own_network_namespace(KernelFiles *files)
{
    Span target;
    return kernel_read_link(files, &target, "proc/self/ns/net") ? inode_in(target) : 0;
}
