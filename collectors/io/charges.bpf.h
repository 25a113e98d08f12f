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
    Charge charge;
    __u32 bytes;
    __u32 owner;     // of the pages that are yet to be charged
    __u64 is_in_use; // by a program that this one has interrupted
} PageWalk;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, PageWalk);
} page_walks SEC(".maps");

static __always_inline PageWalk *own_page_walk(void)
{
    return bpf_map_lookup_elem(&page_walks, &(__u32){0});
}

// Returns whether the bio reaches that far.
__noinline int charge_at_change_of_owner(__u32 offset)
{
    PageWalk *walk = own_page_walk();
    if (walk == NULL || offset >= walk->bytes) {
        return false;
    }
    Charge *charge = &walk->charge;
    const __u32 claim =
        claim_at(charge->cause.file | charge->direction, charge->cause.position + offset);
    const __u32 owner = (claim != 0 ? claim : charge->cause.owner) & ~CLAIM_IS_SHARED;
    if (offset > 0 && owner != walk->owner) {
        charge_until(charge, offset, walk->owner);
    }
    walk->owner = owner;
    return true;
}

__noinline int walk_pages(void)
{
#pragma nounroll
    for (__u32 offset = 0; offset < MOST_CHUNKS_AT_ONCE * CLAIM_CHUNK_BYTES;
         offset += CLAIM_PAGE_BYTES) {
        if (!charge_at_change_of_owner(offset)) {
            break;
        }
    }
    return 0;
}

// Inline, since calls may nest only eight deep.
static __always_inline int charge_bio(Charge *charge, __u32 bytes)
{
    __u32 owner = charge->cause.owner;
    PageWalk *walk = (owner & CLAIM_IS_SHARED) != 0 ? own_page_walk() : NULL;
    if (walk != NULL && !walk->is_in_use) {
        *(volatile __u64 *)&walk->is_in_use = true;
        walk->charge = *charge;
        walk->bytes = bytes;
        walk->owner = owner;
        walk_pages();
        charge->charged_bytes = walk->charge.charged_bytes;
        owner = walk->owner;
        *(volatile __u64 *)&walk->is_in_use = false;
    }
    return charge_until(charge, bytes, owner);
}

static __always_inline void aim_at_backing_file(Charge *charge, const struct bio *bio)
{
    enum { LOOP_MAJOR = 7 };
    const struct gendisk *disk = disk_of_bio(bio);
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
