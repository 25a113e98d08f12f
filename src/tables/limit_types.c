#include "tables/limit_types.h"

// clang-format off
#define OPENING "open openat openat2 accept accept4 socket socketpair pipe2 dup eventfd2 epoll_create1"
#define FORKING {"EAGAIN", "clone clone3 fork vfork"}
#define MAPPING {"ENOMEM", "mmap mmap2 mremap mprotect"}

const Denial filesystem_denial = {"ENOSPC", "open openat write writev pwrite64 pwritev fallocate"};

const LimitType limit_types[LIMIT_ID_COUNT] = {
    [MOST_PROCESS_FILES] = {
        "RLIMIT_NOFILE", "limit.files", SCOPE_PROCESS, "descriptors", UNIT_COUNT,
        .traits = LIMIT_IS_MIRRORED,
        .check = "Look for a leak: ls -l /proc/PID/fd.",
        .advice = "If it needs them all, raise the limit (prlimit --nofile, LimitNOFILE=)."},
    [MOST_MACHINE_FILES] = {
        "fs.file-max", "limit.files", SCOPE_MACHINE, "open files", UNIT_COUNT,
        HOLDERS_BY_DESCRIPTORS, LIMIT_IS_MIRRORED, {"ENFILE", OPENING},
        .advice = "Look for a leak (usetop -o open_files), or raise fs.file-max."},
    [MOST_CGROUP_TASKS] = {
        "pids.max", "limit.pids", SCOPE_CGROUP, "pids", UNIT_COUNT,
        HOLDERS_BY_THREADS, LIMIT_IS_MIRRORED, FORKING,
        .effect = "forks fail",
        .check = "Look for leaked threads or children: pstree -p PID.",
        .advice = "If it needs them all, raise pids.max (TasksMax=, --pids-limit)."},
    [MOST_MACHINE_TASKS] = {
        "kernel.pid_max", "limit.pids", SCOPE_MACHINE, "pids", UNIT_COUNT,
        HOLDERS_BY_THREADS, LIMIT_IS_MIRRORED, FORKING,
        .effect = "forks fail",
        .advice = "Look for leaked threads (usetop -o threads), or raise kernel.pid_max and "
                  "kernel.threads-max."},
    [MOST_TRACKED_CONNECTIONS] = {
        "nf_conntrack_max", "limit.conntrack", SCOPE_MACHINE, "tracked connections", UNIT_COUNT,
        .traits = LIMIT_IS_MIRRORED,
        .effect = "new connections are dropped",
        .advice = "See what fills the table (conntrack -L), then raise "
                  "net.netfilter.nf_conntrack_max or shorten the timeouts."},
    [MOST_USER_TASKS] = {
        "RLIMIT_NPROC", "limit.pids", SCOPE_USER, "processes and threads", UNIT_COUNT,
        HOLDERS_BY_THREADS, LIMIT_SEALS, FORKING,
        .effect = "forks fail",
        .check = "Look for leaked threads or children: pstree -p PID.",
        .advice = "The limit counts all tasks of the user. Raise it with prlimit --nproc or "
                  "LimitNPROC=."},
    [MOST_ADDRESS_SPACE] = {
        "RLIMIT_AS", "limit.memory", SCOPE_PROCESS, "address space", UNIT_BYTES,
        .traits = LIMIT_REFUSES_EARLY | LIMIT_SEALS, .denial = MAPPING,
        .effect = "allocations fail",
        .check = "See what it has mapped: pmap -x PID.",
        .advice = "If it needs it all, raise the limit (prlimit --as, LimitAS=)."},
    [MOST_DATA] = {
        "RLIMIT_DATA", "limit.memory", SCOPE_PROCESS, "data memory", UNIT_BYTES,
        .traits = LIMIT_REFUSES_EARLY | LIMIT_SEALS, .denial = MAPPING,
        .effect = "allocations fail",
        .check = "See what it has mapped: pmap -x PID.",
        .advice = "If it needs it all, raise the limit (prlimit --data, LimitDATA=)."},
    [MOST_LOCKED_MEMORY] = {
        "RLIMIT_MEMLOCK", "limit.memory", SCOPE_PROCESS, "lockable memory", UNIT_BYTES,
        .traits = LIMIT_REFUSES_EARLY | LIMIT_SEALS | LIMIT_IS_FILLED,
        .denial = {"ENOMEM", "mlock mlock2 mlockall"},
        .effect = "no more can be locked",
        .advice = "Raise the limit (prlimit --memlock, LimitMEMLOCK=)."},
    [MOST_FILE_SIZE] = {
        "RLIMIT_FSIZE", "limit.other", SCOPE_PROCESS, "room in a file", UNIT_BYTES,
        .traits = LIMIT_SEALS,
        .denial = {"EFBIG", "write writev pwrite64 pwritev ftruncate fallocate"},
        .effect = "writes fail or kill it",
        .advice = "Rotate the file, or raise the limit (prlimit --fsize, LimitFSIZE=)."},
    [MOST_CPU_TIME] = {
        "RLIMIT_CPU", "limit.other", SCOPE_PROCESS, "CPU time", UNIT_SECONDS,
        .effect = "the kernel sends it SIGXCPU, and SIGKILL at the hard limit",
        .advice = "To let it finish, raise the limit (prlimit --cpu, LimitCPU=)."},
    [MOST_PENDING_SIGNALS] = {
        "RLIMIT_SIGPENDING", "limit.other", SCOPE_USER, "queued signals", UNIT_COUNT,
        HOLDERS_GUESSED, LIMIT_SEALS,
        {"EAGAIN", "rt_sigqueueinfo rt_tgsigqueueinfo tgkill timer_create"},
        .effect = "signals cannot be queued, nor timers made",
        .advice = "Look for blocked signals or leaked POSIX timers, or raise the limit (prlimit "
                  "--sigpending, LimitSIGPENDING=)."},
    [MOST_MAPPINGS] = {
        "vm.max_map_count", "limit.mappings", SCOPE_PROCESS, "memory mappings", UNIT_COUNT,
        .denial = MAPPING,
        .effect = "allocations fail",
        .check = "Look for a leak: pmap PID.",
        .advice = "If it needs them all, raise vm.max_map_count."},
    [MOST_COMMITTED_MEMORY] = {
        "vm.overcommit_memory", "limit.memory", SCOPE_MACHINE, "memory to commit", UNIT_BYTES,
        HOLDERS_GUESSED, LIMIT_REFUSES_EARLY, MAPPING,
        .effect = "allocations fail",
        .advice = "Overcommit is strict, so memory counts before it is used. Raise "
                  "vm.overcommit_ratio, or add swap."},
    [MOST_INOTIFY_INSTANCES] = {
        "fs.inotify.max_user_instances", "limit.inotify", SCOPE_USER, "inotify instances", UNIT_COUNT,
        .traits = LIMIT_SEALS, .denial = {"EMFILE", "inotify_init inotify_init1"},
        .effect = "programs are told \"Too many open files\"",
        .advice = "Look for a leak, or raise fs.inotify.max_user_instances."},
    [MOST_INOTIFY_WATCHES] = {
        "fs.inotify.max_user_watches", "limit.inotify", SCOPE_USER, "inotify watches", UNIT_COUNT,
        .traits = LIMIT_SEALS, .denial = {"ENOSPC", "inotify_add_watch"},
        .effect = "programs are told \"No space left on device\"",
        .advice = "Watch fewer folders, or raise fs.inotify.max_user_watches."},
    [MOST_TCP_PORTS] = {
        "net.ipv4.ip_local_port_range", "limit.ports", SCOPE_PEER, "local ports", UNIT_COUNT,
        HOLDERS_BY_CONNECTIONS, LIMIT_REFUSES_EARLY,
        .effect = "connects fail",
        .advice = "Reuse connections, or widen net.ipv4.ip_local_port_range. Where most are in "
                  "TIME_WAIT, net.ipv4.tcp_tw_reuse=1 helps too."},
    [MOST_UDP_PORTS] = {
        "net.ipv4.ip_local_port_range", "limit.ports", SCOPE_NAMESPACE, "UDP ports", UNIT_COUNT,
        HOLDERS_BY_UDP_SOCKETS,
        .effect = "name lookups and other UDP clients fail",
        .advice = "Look for leaked sockets (ss -uanp), or widen net.ipv4.ip_local_port_range."},
    [MOST_TCP_MEMORY] = {
        "net.ipv4.tcp_mem", "limit.network", SCOPE_MACHINE, "TCP memory", UNIT_BYTES,
        HOLDERS_BY_TCP_QUEUES,
        .effect = "buffers shrink and connections stall",
        .advice = "Look for data that nobody reads (ss -tmp), or raise net.ipv4.tcp_mem."},
    [MOST_UDP_MEMORY] = {
        "net.ipv4.udp_mem", "limit.network", SCOPE_MACHINE, "UDP memory", UNIT_BYTES,
        HOLDERS_BY_UDP_QUEUES,
        .effect = "datagrams are dropped",
        .advice = "Look for data that nobody reads (ss -uamp), or raise net.ipv4.udp_mem."},
    [MOST_HALF_OPEN] = {
        "net.ipv4.tcp_max_syn_backlog", "limit.syn_queue", SCOPE_LISTENER,
        "room for half-open connections", UNIT_COUNT,
        .effect = "new connections are dropped",
        .check = "See who leaves them half open: ss -tn state syn-recv.",
        .advice = "Set net.ipv4.tcp_syncookies=1, or raise the listener's backlog and "
                  "net.ipv4.tcp_max_syn_backlog."},
    [MOST_HALF_OPEN_WITH_COOKIES] = {
        "net.core.somaxconn", "limit.syn_queue", SCOPE_LISTENER,
        "room for half-open connections", UNIT_COUNT,
        .traits = LIMIT_IS_HARMLESS,
        .effect = "SYN cookies serve the rest",
        .check = "See who leaves them half open: ss -tn state syn-recv.",
        .advice = "If those clients are real, raise the listener's backlog and net.core.somaxconn."},
    [MOST_ORPHANS] = {
        "net.ipv4.tcp_max_orphans", "limit.network", SCOPE_MACHINE,
        "room for closed connections that still send", UNIT_COUNT,
        .effect = "they are reset with data unsent",
        .check = "See which peers do not read: ss -tn state fin-wait-1 state last-ack.",
        .advice = "Lower net.ipv4.tcp_orphan_retries, or raise net.ipv4.tcp_max_orphans."},
    [MOST_TIME_WAITS] = {
        "net.ipv4.tcp_max_tw_buckets", "limit.network", SCOPE_NAMESPACE, "room for TIME_WAIT",
        UNIT_COUNT,
        .traits = LIMIT_IS_HARMLESS | LIMIT_IS_FILLED,
        .effect = "connections close without it",
        .advice = "Reuse connections, or raise net.ipv4.tcp_max_tw_buckets."},
    [MOST_IPV4_NEIGHBOURS] = {
        "net.ipv4.neigh.default.gc_thresh3", "limit.network", SCOPE_MACHINE, "ARP entries", UNIT_COUNT,
        .effect = "new neighbours cannot be reached",
        .advice = "See the entries (ip -4 neigh), and raise net.ipv4.neigh.default.gc_thresh3."},
    [MOST_IPV6_NEIGHBOURS] = {
        "net.ipv6.neigh.default.gc_thresh3", "limit.network", SCOPE_MACHINE,
        "IPv6 neighbour entries", UNIT_COUNT,
        .effect = "new neighbours cannot be reached",
        .advice = "See the entries (ip -6 neigh), and raise net.ipv6.neigh.default.gc_thresh3."},
    [MOST_AIO_REQUESTS] = {
        "fs.aio-max-nr", "limit.other", SCOPE_MACHINE, "asynchronous I/O slots", UNIT_COUNT,
        .traits = LIMIT_REFUSES_EARLY, .denial = {"EAGAIN", "io_setup"},
        .effect = "io_setup fails",
        .advice = "Raise fs.aio-max-nr."},
    [MOST_TERMINALS] = {
        "kernel.pty.max", "limit.other", SCOPE_MACHINE, "pseudoterminals", UNIT_COUNT,
        .denial = {"ENOSPC", "open openat"},
        .effect = "logins get no terminal",
        .advice = "Look for leaked sessions, or raise kernel.pty.max."},
    [MOST_MOUNTS] = {
        "fs.mount-max", "limit.other", SCOPE_NAMESPACE, "mounts", UNIT_COUNT,
        .traits = LIMIT_REFUSES_EARLY, .denial = {"ENOSPC", "mount move_mount"},
        .effect = "mounting fails",
        .advice = "Look for mounts that pile up or propagate (findmnt), or raise fs.mount-max."},
    [MOST_KEYS] = {
        "kernel.keys.maxkeys", "limit.other", SCOPE_USER, "kernel keys", UNIT_COUNT,
        .denial = {"EDQUOT", "add_key keyctl request_key"},
        .effect = "logins and containers are told \"Disk quota exceeded\"",
        .advice = "See /proc/keys, and raise kernel.keys.maxkeys or root_maxkeys."},
    [MOST_KEY_BYTES] = {
        "kernel.keys.maxbytes", "limit.other", SCOPE_USER, "room for kernel keys", UNIT_BYTES,
        .denial = {"EDQUOT", "add_key keyctl request_key"},
        .effect = "logins and containers are told \"Disk quota exceeded\"",
        .advice = "See /proc/keys, and raise kernel.keys.maxbytes or root_maxbytes."},
    [MOST_SHARED_SEGMENTS] = {
        "kernel.shmmni", "limit.ipc", SCOPE_NAMESPACE, "System V memory segments", UNIT_COUNT,
        .denial = {"ENOSPC", "shmget"},
        .effect = "shmget fails",
        .advice = "Look for leaked segments (ipcs -m), or raise kernel.shmmni."},
    [MOST_SHARED_MEMORY] = {
        "kernel.shmall", "limit.ipc", SCOPE_NAMESPACE, "System V shared memory", UNIT_BYTES,
        .traits = LIMIT_REFUSES_EARLY | LIMIT_IS_FILLED, .denial = {"ENOSPC", "shmget"},
        .effect = "shmget fails",
        .advice = "Look for leaked segments (ipcs -m), or raise kernel.shmall."},
    [MOST_SEMAPHORE_SETS] = {
        "kernel.sem", "limit.ipc", SCOPE_NAMESPACE, "System V semaphore sets", UNIT_COUNT,
        .denial = {"ENOSPC", "semget"},
        .effect = "semget fails",
        .advice = "Look for leaked sets (ipcs -s), or raise the fourth number of kernel.sem."},
    [MOST_SEMAPHORES] = {
        "kernel.sem", "limit.ipc", SCOPE_NAMESPACE, "System V semaphores", UNIT_COUNT,
        .denial = {"ENOSPC", "semget"},
        .effect = "semget fails",
        .advice = "Look for leaked sets (ipcs -s), or raise the second number of kernel.sem."},
    [MOST_MESSAGE_QUEUES] = {
        "kernel.msgmni", "limit.ipc", SCOPE_NAMESPACE, "System V message queues", UNIT_COUNT,
        .denial = {"ENOSPC", "msgget"},
        .effect = "msgget fails",
        .advice = "Look for leaked queues (ipcs -q), or raise kernel.msgmni."},
};
// clang-format on
