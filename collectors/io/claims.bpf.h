// Who dirtied a part of a file, or asked for it, for when a kernel thread submits the request.
//
// A file with one user takes one claim, and one for each MiB. Once it has several, each page is
// claimed. Claims are never deleted: they sit in sets of one cache line, which the oldest leaves.
// A claim is one word, so it takes no lock.
#pragma once

#include "collectors/io/owners.bpf.h"

// A claim's low half is an owner's token, with IO_PASSED_ON and this.
#define CLAIM_IS_SHARED (1U << 31)

enum { CLAIM_WAYS = 8, CLAIM_SETS_PER_LEVEL = 1 << 14 };
enum { CLAIM_PAGE_BYTES = 1 << 12, CLAIM_CHUNK_BYTES = 1 << 20 };
// Of a larger folio or bio, the rest goes to whoever has the claim on the file.
enum { MOST_CHUNKS_AT_ONCE = 5 };

// Each has sets of its own, so that the claims on one large file push out no small files.
typedef enum ClaimLevel { OF_FILE, OF_CHUNK, OF_PAGE, CLAIM_LEVELS } ClaimLevel;

typedef struct ClaimSet {
    __u64 newest_first[CLAIM_WAYS];
} ClaimSet;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE); // only to align the sets
    __uint(max_entries, CLAIM_LEVELS *CLAIM_SETS_PER_LEVEL);
    __type(key, __u32);
    __type(value, ClaimSet);
} claims SEC(".maps");

// What is claimed is the reading or the writing of a file.
enum { CLAIMS_READING = 1 };

static __always_inline __u64 file_id(__u64 inode, __u64 number, __u32 generation)
{
    return mix(mix(inode, number), generation) << 1 | IO_FIRST_FILE_ID;
}

static __always_inline __u64 id_of_inode(const struct inode *inode)
{
    return file_id((__u64)inode, BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_generation));
}

// Gives the present claim, or 0, and replaces it unless `owner` is 0.
__noinline __u32 swap_claim(__u32 level, __u64 subject, __u64 part, __u32 owner)
{
    const __u32 tag = (__u32)mix(subject, part);
    const __u32 place =
        level * CLAIM_SETS_PER_LEVEL + ((subject >> 1) + part) % CLAIM_SETS_PER_LEVEL;
    const __u64 claim = (__u64)tag << 32 | owner;
    volatile __u64 *ways = bpf_map_lookup_elem(&claims, &place);
    if (ways == NULL) {
        return 0;
    }
#pragma unroll
    for (int way = 0; way < CLAIM_WAYS; way++) {
        const __u64 present = ways[way];
        if (present >> 32 == tag) {
            if (owner != 0 && present != claim) {
                ways[way] = claim;
            }
            return (__u32)present;
        }
    }
    if (owner != 0) {
#pragma unroll
        for (int way = CLAIM_WAYS - 1; way > 0; way--) {
            ways[way] = ways[way - 1];
        }
        ways[0] = claim;
    }
    return 0;
}

// Every file that is written passes through reading too, and is not to take two places for that.
static __always_inline __u32 swap_file_claim(__u64 subject, __u32 owner)
{
    return swap_claim(subject & CLAIMS_READING ? OF_CHUNK : OF_FILE, subject, ~0ULL, owner);
}

static __always_inline __u32 claim_on_file(__u64 subject)
{
    return swap_file_claim(subject, 0);
}

// For a part of one chunk.
__noinline int claim_pages(__u64 subject, __u64 position, __u64 end, __u32 owner)
{
#pragma nounroll
    for (int index = 0; index < CLAIM_CHUNK_BYTES / CLAIM_PAGE_BYTES; index++) {
        const __u64 page = position / CLAIM_PAGE_BYTES + index;
        if (page * CLAIM_PAGE_BYTES >= end) {
            break;
        }
        swap_claim(OF_PAGE, subject, page, owner);
    }
    return 0;
}

// Whoever had the chunk alone keeps the pages that the newcomer does not take.
static __always_inline void claim_chunk(__u64 subject, __u64 position, __u64 end, __u32 owner)
{
    const __u64 first = position - position % CLAIM_CHUNK_BYTES;
    const __u32 earlier = swap_claim(OF_CHUNK, subject, position / CLAIM_CHUNK_BYTES, owner);
    if ((owner & CLAIM_IS_SHARED) == 0) {
        return;
    }
    if (earlier != 0 && (earlier & CLAIM_IS_SHARED) == 0) {
        claim_pages(subject, first, first + CLAIM_CHUNK_BYTES, earlier);
    }
    claim_pages(subject, position,
                end < first + CLAIM_CHUNK_BYTES ? end : first + CLAIM_CHUNK_BYTES, owner);
}

__noinline int claim_range(__u64 subject, __u64 position, __u32 bytes, __u32 owner)
{
    const __u32 earlier = claim_on_file(subject);
    if (earlier != owner) {
        owner |= earlier != 0 ? CLAIM_IS_SHARED : 0;
        swap_file_claim(subject, owner);
    }
    const __u64 end = position + bytes;
#pragma nounroll
    for (int chunk = 0; chunk < MOST_CHUNKS_AT_ONCE && position < end; chunk++) {
        claim_chunk(subject, position, end, owner);
        position += CLAIM_CHUNK_BYTES - position % CLAIM_CHUNK_BYTES;
    }
    return 0;
}

// For a file that is shared. 0 where that part has no claim.
static __always_inline __u32 claim_at(__u64 subject, __u64 position)
{
    const __u32 of_page = swap_claim(OF_PAGE, subject, position / CLAIM_PAGE_BYTES, 0);
    return of_page != 0 ? of_page : swap_claim(OF_CHUNK, subject, position / CLAIM_CHUNK_BYTES, 0);
}
