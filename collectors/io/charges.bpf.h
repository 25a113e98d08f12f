// Charges a bio's bytes. Those of a shared file go to whoever claimed each page.
#pragma once

#include "collectors/io/accounts.bpf.h"
#include "collectors/io/causes.bpf.h"

typedef struct Charge {
    IoCause cause;
    IoAccount account; // the last one that was charged
    __u64 device;
    // On a loop device, whose thread is about to do the same to this part of its file.
    __u64 backing_subject;
    __u64 backing_position;
    __u32 direction; // CLAIMS_READING, or 0
    __u32 charged_bytes;
} Charge;

// Charges what is left before `end`.
__noinline int charge_until(Charge *charge, __u32 end, __u32 owner)
{
    if (charge == NULL) {
        return 0;
    }
    const __u32 bytes = end - charge->charged_bytes;
    owner |= charge->cause.owner & IO_PASSED_ON;
    IoAccount account = account_for(&charge->cause, owner, charge->account.device);
    IoAmounts *amounts = amounts_of(&account, charge->cause.inode, charge->device);
    charge->account = account;
    if (amounts != NULL) {
        __sync_fetch_and_add(charge->direction ? &amounts->read_bytes : &amounts->written_bytes,
                             bytes);
    }
    if (charge->backing_subject != 0 && bytes > 0) {
        claim_range(charge->backing_subject, charge->backing_position + charge->charged_bytes,
                    bytes, (owner & TOKEN_MASK) | IO_PASSED_ON);
    }
    charge->charged_bytes = end;
    return 0;
}

typedef struct PageWalk {
    Charge *charge;
    __u32 owner; // of the pages that are yet to be charged
} PageWalk;

static long charge_at_change_of_owner(__u32 index, PageWalk *walk)
{
    Charge *charge = walk->charge;
    const __u32 offset = index * CLAIM_PAGE_BYTES;
    const __u32 claim =
        claim_at(charge->cause.file | charge->direction, charge->cause.position + offset);
    const __u32 owner = (claim != 0 ? claim : charge->cause.owner) & ~CLAIM_IS_SHARED;
    if (index > 0 && owner != walk->owner) {
        charge_until(charge, offset, walk->owner);
    }
    walk->owner = owner;
    return 0;
}

// Inline, since calls may nest only eight deep.
static __always_inline int charge_bio(Charge *charge, __u32 bytes)
{
    PageWalk walk = {charge, charge->cause.owner};
    if ((walk.owner & CLAIM_IS_SHARED) != 0) {
        const __u32 pages = (bytes + CLAIM_PAGE_BYTES - 1) / CLAIM_PAGE_BYTES;
        bpf_loop(pages, charge_at_change_of_owner, &walk, 0);
    }
    return charge_until(charge, bytes, walk.owner);
}

static __always_inline void aim_at_backing_file(Charge *charge, const struct bio *bio)
{
    enum { LOOP_MAJOR = 7 };
    const struct gendisk *disk = bio->bi_bdev->bd_disk;
    const struct loop_device *loop = NULL;
    if (disk->major != LOOP_MAJOR || !bpf_core_field_exists(loop->lo_offset)) {
        return;
    }
    loop = disk->private_data;
    charge->backing_subject =
        id_of_inode(BPF_CORE_READ(loop, lo_backing_file, f_mapping, host)) | charge->direction;
    charge->backing_position =
        (__u64)BPF_CORE_READ(loop, lo_offset) + bio->bi_iter.bi_sector * SECTOR_BYTES;
}
