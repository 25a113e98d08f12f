// Times syncs. One begins at its filesystem's tracepoint, or else at the first bio that shows it.
// It ends at that filesystem's other tracepoint, where there is one, or with its system call.
#pragma once

#include "collectors/io/accounts.bpf.h"
#include "collectors/io/causes.bpf.h"

typedef struct Sync {
    IoCause cause;
    __u64 device;
    __u64 began;
} Sync;

// By thread_key(). A thread may end in the midst of one.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1); // the loader sets it
    __type(key, __u64);
    __type(value, Sync);
} syncs SEC(".maps");

static const Sync no_sync;

// So that other system calls cost next to nothing.
__u64 open_syncs;
// The hook on every system call's end is attached only while some sync needs it.
bool sees_call_ends;
bool needs_call_ends;

typedef enum SyncEnd { ENDS_AT_OWN_TRACEPOINT, ENDS_WITH_CALL } SyncEnd;

// A later thread would need both the ids and the address of an earlier one.
static __always_inline __u64 thread_key(void)
{
    return mix(bpf_get_current_pid_tgid(), bpf_get_current_task());
}

static __always_inline Sync *current_sync(void)
{
    return open_syncs != 0 ? bpf_map_lookup_elem(&syncs, &(__u64){thread_key()}) : NULL;
}

// One that is under way goes on, but a worker of io_uring may have left one behind.
__noinline int begin_sync(const IoCause *cause, __u64 device, SyncEnd end)
{
    enum { IO_WORKER_FLAG = 0x10 };
    const struct task_struct *task = current_task();
    if (cause == NULL || device == 0 || is_kernel_thread(task) ||
        (current_sync() != NULL && (MEMBER_OF(task, flags) & IO_WORKER_FLAG) == 0)) {
        return 0;
    }
    if (end == ENDS_WITH_CALL) {
        needs_call_ends = true;
        if (!sees_call_ends) {
            return 0;
        }
    }
    Sync *sync = map_find_or_add(&syncs, &(__u64){thread_key()}, &no_sync);
    if (sync == NULL) {
        return 0;
    }
    __sync_fetch_and_add(&open_syncs, sync->began == 0);
    *sync = (Sync){*cause, device, bpf_ktime_get_ns()};
    sync->cause.owner = current_token();
    sync->cause.sync_role = SYNCS_NOTHING;
    return 0;
}

static __always_inline const struct block_device *device_of(const struct super_block *filesystem)
{
    const struct btrfs_fs_info *btrfs = BPF_CORE_READ(filesystem, s_fs_info);
    if (bpf_core_field_exists(btrfs->fs_devices) &&
        BPF_CORE_READ(filesystem, s_magic) == BTRFS_MAGIC) {
        return BPF_CORE_READ(btrfs, fs_devices, latest_dev, bdev);
    }
    return BPF_CORE_READ(filesystem, s_bdev);
}

static __always_inline int begin_sync_of(const struct inode *inode, SyncEnd end)
{
    IoCause cause = {0};
    set_inode(&cause, inode, 0);
    return begin_sync(&cause, as_device(device_of(BPF_CORE_READ(inode, i_sb))), end);
}

static __always_inline int end_sync(void)
{
    Sync *sync = current_sync();
    if (sync == NULL) {
        return 0;
    }
    const __u64 wait = bpf_ktime_get_ns() - sync->began;
    __sync_fetch_and_add(&open_syncs, -1);
    IoAccount account =
        account_for(&sync->cause, sync->cause.owner, number_of_device(sync->device));
    IoAmounts *amounts = amounts_of(&account, sync->cause.inode, sync->device);
    if (amounts != NULL) {
        __sync_fetch_and_add(&amounts->syncs, 1);
        __sync_fetch_and_add(&amounts->sync_nanoseconds, wait);
    }
    bpf_map_delete_elem(&syncs, &(__u64){thread_key()});
    return 0;
}

// For a bio that a process submits. A flush is for the file that it is syncing.
__noinline int relate_to_sync(IoCause *cause, const Bio *bio)
{
    if (cause == NULL || bio == NULL) {
        return 0;
    }
    if (bio->bytes == 0 && (bio->flags & REQUEST_FLAG(PREFLUSH)) != 0) {
        cause->is_raw = !has_holder(bio->device);
        if (cause->is_raw) {
            begin_sync(cause, bio->device, ENDS_WITH_CALL);
        }
        const Sync *sync = current_sync();
        if (sync != NULL) {
            *cause = sync->cause;
        }
    } else if (cause->sync_role == SYNCS_CALLER ||
               (cause->is_raw && cause->is_cached && (bio->flags & REQUEST_FLAG(SYNC)) != 0)) {
        begin_sync(cause, bio->device, ENDS_WITH_CALL);
    }
    return 0;
}
