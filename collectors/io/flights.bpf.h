// Bios from their submission to their completion, and how one is followed to the devices below.
#pragma once

#include "collectors/io/accounts.bpf.h"
#include "collectors/io/causes.bpf.h"

typedef struct Flight {
    IoCause cause;
    IoAccount account;
    __u64 private; // tells it from a later bio at its address, which was never queued
    __u64 queued;
    __u64 completed;  // 0 until then
    __u64 first_page; // only on a device that passes bios on
} Flight;

// By the bio's address. Addresses recur, so entries are written over and never deleted.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1); // the loader sets it
    __type(key, __u64);
    __type(value, Flight);
} flights SEC(".maps");

// The latest bio on a stacked device, by the address of its first page and of its submitter.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1); // the loader sets it
    __type(key, __u64);
    __type(value, __u64);
} upper_bios SEC(".maps");

static const Flight no_flight;

bool has_stacked_devices;

static __always_inline void note_upper_bio(__u64 key, __u64 bio)
{
    __u64 *noted = map_find_or_add(&upper_bios, &key, &bio);
    if (noted != NULL) {
        *noted = bio;
    }
    if (!has_stacked_devices) {
        has_stacked_devices = true;
    }
}

// Copies the cause of the bio that is noted under `key`, if it is under way on another device.
// `page` is 0, or else has to be its first.
__noinline int inherit_cause(IoCause *cause, __u64 key, __u64 page, __u32 device)
{
    const __u64 *bio = bpf_map_lookup_elem(&upper_bios, &key);
    const Flight *upper = bio != NULL ? bpf_map_lookup_elem(&flights, bio) : NULL;
    if (cause == NULL || upper == NULL || upper->completed != 0 ||
        upper->account.device == device || (page != 0 && upper->first_page != page)) {
        return false;
    }
    *cause = upper->cause;
    cause->sync_role = SYNCS_NOTHING;
    return true;
}

// A clone has the pages of its original.
static __always_inline bool inherit_by_pages(IoCause *cause, __u64 vectors, __u32 device)
{
    const __u64 page = first_page_of(vectors);
    return page != 0 && inherit_cause(cause, page, page, device);
}

// dm-crypt writes other pages than it was given.
static __always_inline bool inherit_through_encryption(IoCause *cause, const Bio *bio, __u32 device)
{
    const struct dm_crypt_io *state = (const void *)bio->private;
    return bpf_core_field_exists(state->base_bio) &&
           inherit_by_pages(cause, (__u64)BPF_CORE_READ(state, base_bio, bi_io_vec), device);
}

static __always_inline void take_off(const Bio *bio, const IoCause *cause, const IoAccount *account,
                                     __u64 first_page)
{
    Flight *flight = map_find_or_add(&flights, &bio->address, &no_flight);
    if (flight != NULL) {
        flight->cause = *cause;
        flight->account = *account;
        flight->private = bio->private;
        flight->queued = bpf_ktime_get_ns();
        flight->completed = 0;
        flight->first_page = first_page;
    }
}

// A part that was split off is a request of its own, and has the whole as its private pointer.
typedef enum Portion { WHOLE_BIO, PART_OF_BIO } Portion;

// Returns whether the bio is known. One can complete twice: its data, and then its flush.
__noinline int land(__u64 bio, Portion portion, __u64 private)
{
    const bool is_part = portion == PART_OF_BIO;
    Flight *flight = bpf_map_lookup_elem(&flights, &bio);
    if (flight == NULL || (!is_part && flight->private != private)) {
        return false;
    }
    const __u64 now = bpf_ktime_get_ns();
    const bool is_new = is_part || flight->completed == 0;
    const __u64 wait = now - (is_new ? flight->queued : flight->completed);
    IoAccount account = flight->account;
    IoAmounts *amounts = amounts_of(&account, 0, 0);
    if (!is_part) {
        flight->completed = now;
    }
    if (amounts == NULL) {
        return true;
    }
    __sync_fetch_and_add(&amounts->requests, is_new);
    __sync_fetch_and_add(&amounts->wait_nanoseconds, wait);
    if (flight->cause.sync_role == SYNCS_ITSELF && !is_part) {
        __sync_fetch_and_add(&amounts->syncs, is_new);
        __sync_fetch_and_add(&amounts->sync_nanoseconds, wait);
    }
    return true;
}
