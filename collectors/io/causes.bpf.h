// Finds the file that a bio is for, and the process behind it.
//
// No tracepoint gives either on every kernel, and the task that submits a bio is often a kernel
// thread: for writeback, and for whatever a cgroup's limit has held back. So this reads them from
// the bio itself. Which struct its private pointer leads to is not told, so what is found there
// counts only if its pointers agree with each other.
#pragma once

#include "collectors/io/claims.bpf.h"
#include "collectors/io/devices.bpf.h"

enum { ANONYMOUS_MAPPING = 1, MAPPING_FLAGS = 3, KIOCB_DSYNC = 1 << 1 };

#define BTRFS_MAGIC 0x9123683eU

// What a write has to do with a sync.
typedef enum SyncRole {
    SYNCS_NOTHING,
    SYNCS_CALLER, // which waits until its system call returns
    SYNCS_ITSELF, // with AIO or io_uring: the sync takes as long as the request
} SyncRole;

typedef struct IoCause {
    __u64 inode;    // 0 for metadata
    __u64 file;     // its id
    __u64 position; // in the file
    __u32 owner;    // with a claim's flags; 0 while it is not known
    __u32 device;   // the number of the topmost one
    __u8 is_raw;
    __u8 is_cached;
    __u8 sync_role;
} IoCause;

// What is read of a bio once.
typedef struct Bio {
    __u64 address;
    __u64 device;
    __u64 private;
    __u64 vectors;
    __u32 flags;
    __u32 bytes;
    __u32 front_bytes; // of the struct that it was allocated as the end of
    __u8 has_pool;
    __u8 is_clone;
    __u8 is_from_kernel_thread;
} Bio;

static __always_inline bool is_read(const Bio *bio)
{
    return (bio->flags & OPERATION_MASK) == OPERATION_READ;
}

static __always_inline bool has_data(const Bio *bio)
{
    return (bio->flags & OPERATION_MASK) <= OPERATION_WRITE && bio->bytes > 0;
}

static __always_inline __u64 first_page_of(__u64 vectors)
{
    return (__u64)BPF_CORE_READ((const struct bio_vec *)vectors, bv_page);
}

// A tail page's second word is odd. It is the head's address, or in newer kernels a mask for it.
static __always_inline const struct folio *folio_of(__u64 page)
{
    const __u64 link = word_at(page + sizeof(__u64));
    if ((link & 1) == 0) {
        return (const void *)page;
    }
    return (const void *)(link >> 32 == ~0U ? page & link : link - 1);
}

static __always_inline void set_inode(IoCause *cause, const struct inode *inode, __u64 position)
{
    cause->inode = (__u64)inode;
    cause->file = id_of_inode(inode);
    cause->position = position;
}

// Direct I/O to a file keeps a state that begins with the call's kiocb.
__noinline int find_direct_file(IoCause *cause, __u64 state, __u32 is_write)
{
    const struct kiocb *call = (const void *)word_at(state);
    const struct file *file = BPF_CORE_READ(call, ki_filp);
    const struct inode *inode = BPF_CORE_READ(file, f_inode);
    if (cause == NULL || inode == NULL || BPF_CORE_READ(file, f_mapping, host) != inode) {
        return false;
    }
    set_inode(cause, inode, (__u64)BPF_CORE_READ(call, ki_pos));
    if (is_write && (BPF_CORE_READ(call, ki_flags) & KIOCB_DSYNC) != 0) {
        cause->sync_role = BPF_CORE_READ(call, ki_complete) == NULL ? SYNCS_CALLER : SYNCS_ITSELF;
    }
    return true;
}

static __always_inline bool find_iomap_file(IoCause *cause, const Bio *bio, __u64 state)
{
    if (!find_direct_file(cause, state, !is_read(bio))) {
        return false;
    }
    if (bio->is_from_kernel_thread) {
        cause->owner = owner_at((__u64)BPF_CORE_READ((struct iomap_dio *)state, submit.waiter));
    }
    return true;
}

static __always_inline bool is_of_btrfs(const struct inode *inode)
{
    return BPF_CORE_READ(inode, i_sb, s_magic) == BTRFS_MAGIC;
}

// `state` is that of direct I/O, or 0.
static __always_inline bool set_btrfs_file(IoCause *cause, const Bio *bio, __u64 state,
                                           const struct inode *inode, __u64 position)
{
    if (find_iomap_file(cause, bio, state)) {
        return true;
    }
    if (!is_of_btrfs(inode)) {
        return false;
    }
    set_inode(cause, inode, position);
    cause->is_cached = true;
    return true;
}

// btrfs has a private pointer of its own, and names the inode where pages hold compressed data.
__noinline int find_btrfs_file(IoCause *cause, const Bio *bio)
{
    const struct btrfs_bio *outer = NULL;
    if (cause == NULL || bio == NULL || !bpf_core_field_exists(outer->private) ||
        bio->front_bytes < OFFSET_OF(struct btrfs_bio, bio)) {
        return false;
    }
    outer = (const void *)bio->address - OFFSET_OF(struct btrfs_bio, bio);
    const void *state = BPF_CORE_READ(outer, private);
    if (bpf_core_field_exists(outer->inode)) {
        const void *inode = BPF_CORE_READ(outer, inode);
        return set_btrfs_file(cause, bio, (__u64)state,
                              inode + OFFSET_OF(struct btrfs_inode, vfs_inode),
                              BPF_CORE_READ(outer, file_offset));
    }
    const struct btrfs_dio_private___old *direct = state;
    const struct compressed_bio___old *compressed = state;
    return bpf_core_field_exists(direct->bio) && bpf_core_field_exists(compressed->inode) &&
           set_btrfs_file(cause, bio, (__u64)BPF_CORE_READ(direct, bio.bi_private),
                          BPF_CORE_READ(compressed, inode), BPF_CORE_READ(compressed, start));
}

// Direct I/O to a device has its bio on the stack, or from a pool of its own.
static __always_inline bool may_be_raw(const Bio *bio)
{
    return !bio->has_pool || bio->front_bytes == OFFSET_OF(struct blkdev_dio, bio);
}

static __always_inline void set_raw_direct(IoCause *cause, const Bio *bio)
{
    cause->is_raw = true;
    if ((bio->flags & REQUEST_FLAG(FUA)) != 0) {
        cause->sync_role = bio->has_pool ? SYNCS_ITSELF : SYNCS_CALLER;
    }
}

// A mounted device's own cache holds metadata, which is read through buffer heads.
static __always_inline bool is_metadata_of_device(const Bio *bio, const struct inode *cache)
{
    return is_mounted(bio->device, cache) && (!is_read(bio) || bio->private != 0);
}

// The pages are those of the page cache, or else a process's buffer.
__noinline int find_file_of_pages(IoCause *cause, const Bio *bio)
{
    if (cause == NULL || bio == NULL) {
        return 0;
    }
    const __u64 page = first_page_of(bio->vectors);
    const struct folio *folio = folio_of(page);
    const struct address_space *mapping = OF_FOLIO(BPF_CORE_READ, folio, mapping);
    const struct inode *inode =
        (__u64)mapping & MAPPING_FLAGS ? NULL : BPF_CORE_READ(mapping, host);
    const __u32 type = BPF_CORE_READ(inode, i_mode) & FILE_TYPE_MASK;
    const __u64 home = as_device(BPF_CORE_READ(inode, i_sb, s_bdev));
    if (mapping != NULL && may_be_raw(bio) && home != bio->device &&
        type != FILE_TYPE_BLOCK_DEVICE) {
        set_raw_direct(cause, bio);
        return 0;
    }
    cause->is_raw = type == FILE_TYPE_BLOCK_DEVICE && !is_metadata_of_device(bio, inode);
    cause->is_cached =
        cause->is_raw || (type == FILE_TYPE_REGULAR && (home != 0 || is_of_btrfs(inode)));
    if (cause->is_cached) {
        const __u64 index = OF_FOLIO(BPF_CORE_READ, folio, index) +
                            (page - (__u64)folio) / bpf_core_type_size(struct page);
        const struct bio_vec *first = (const void *)bio->vectors;
        set_inode(cause, inode, index * surroundings.page_bytes + BPF_CORE_READ(first, bv_offset));
    }
    return 0;
}

static __always_inline void find_file(IoCause *cause, const Bio *bio)
{
    // Small direct reads have their state in front of the bio.
    const bool is_found =
        (bio->front_bytes > 0 && (find_direct_file(cause, bio->address - bio->front_bytes, false) ||
                                  find_btrfs_file(cause, bio))) ||
        find_iomap_file(cause, bio, bio->private);
    if (!is_found) {
        find_file_of_pages(cause, bio);
    }
}

static __always_inline __u64 subject_of(__u64 file, const Bio *bio)
{
    return file | (is_read(bio) ? CLAIMS_READING : 0);
}

// 0 unless the pages are a process's own.
static __always_inline __u32 owner_of_buffer(const Bio *bio)
{
    const struct folio *folio = folio_of(first_page_of(bio->vectors));
    const __u64 mapping = (__u64)OF_FOLIO(BPF_CORE_READ, folio, mapping);
    return (mapping & MAPPING_FLAGS) == ANONYMOUS_MAPPING
               ? owner_of_memory((const void *)mapping - ANONYMOUS_MAPPING)
               : 0;
}

static __always_inline __u32 owner_behind_kernel_thread(const IoCause *cause, const Bio *bio)
{
    const __u32 claim = cause->inode != 0 ? claim_on_file(subject_of(cause->file, bio)) : 0;
    if (cause->is_cached || (claim & IO_PASSED_ON) != 0) {
        return claim;
    }
    return owner_of_buffer(bio);
}

// 0 where it is the task that submits the bio, or nobody.
static __always_inline __u32 find_owner(const IoCause *cause, const Bio *bio)
{
    if (bio->is_from_kernel_thread) {
        return owner_behind_kernel_thread(cause, bio);
    }
    return cause->is_cached && !is_read(bio) ? claim_on_file(cause->file) : 0;
}

// `cause` starts zeroed. Its owner stays 0 where it is the task that submits the bio, or nobody.
__noinline int find_cause(IoCause *cause, const Bio *bio)
{
    if (cause == NULL || bio == NULL) {
        return 0;
    }
    if ((bio->flags & REQUEST_FLAG(SWAP)) != 0) {
        cause->owner = IO_NOBODY; // Whoever needs a page evicts those of others.
    } else if (has_data(bio) && (bio->flags & REQUEST_FLAG(META)) == 0) {
        find_file(cause, bio);
        cause->owner = cause->owner != 0 ? cause->owner : find_owner(cause, bio);
    }
    return 0;
}

static __always_inline IoAccount account_for(const IoCause *cause, __u32 owner, __u32 device)
{
    const __u64 file = cause->is_raw ? IO_FIRST_RAW_DEVICE + cause->device : cause->file;
    return (IoAccount){file, owner & ~CLAIM_IS_SHARED, device};
}
