// A thread's stay in another network namespace, for which netlink sockets and /proc/sys/net then
// answer. Whatever is opened there keeps a dead container's network alive, so it is closed at once.
#pragma once

#include "collectors/reading/kernel_files.h"

#define NAMED_NETWORKS_FOLDER "run/netns"

typedef struct NetworkVisit {
    bool is_inside; // that takes CAP_SYS_ADMIN; otherwise errno says why not
    int home;
    // Its /proc/net, which anybody can read through one of its processes. Empty if there is none.
    char folder[32];
} NetworkVisit;

NetworkVisit network_enter_with(KernelFiles *files, pid_t resident);
// These take a row of the netns table. The second stays outside where the folder needs no more.
NetworkVisit network_enter(const Collection *collection, const Row *netns);
NetworkVisit network_approach(const Collection *collection, const Row *netns);
// Leaves errno alone.
void network_leave(const NetworkVisit *visit);

// A descriptor for the namespace of such a row, or -1.
int network_open(KernelFiles *files, const Row *netns);
// The inode of a task's namespace. 0, with errno, if it is gone or forbidden.
uint64_t network_namespace_of(KernelFiles *files, pid_t id);
uint64_t own_network_namespace(KernelFiles *files);
