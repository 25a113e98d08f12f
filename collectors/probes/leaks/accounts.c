#include "collectors/probes/leaks/accounts.h"

#include "base/key_map_sweep.h"

#include <stdlib.h>

enum { MOST_BLOCKS = 500'000 };

// Enlargements that follow each other within this part of the watch so far are one piece.
static const double CLOSE_PART_OF_WATCH = 1.0 / 32;

// Who frees short-lived blocks says nothing about who frees old ones.
static const double long_life_seconds = 0.25;

static const double longest_burst_seconds = 0.5;

// A part of a block: its first size, or what was added to it.
typedef struct BlockPiece {
    struct BlockPiece *earlier;
    HeapSite *owner;
    double seconds;
    uint64_t bytes;
    uint64_t calls;
    uint64_t call_number; // of the first, in its watch
} BlockPiece;

typedef struct HeapBlock {
    Key key;
    uint64_t bytes;
    double seconds; // of the latest call that returned it
    BlockPiece *pieces;
    bool was_resized;
    bool is_older; // than the watch, so that it has more bytes than its pieces
} HeapBlock;

typedef ARRAY_OF(HeapBlock *) HeapBlocks;

static void free_block(void *memory)
{
    HeapBlock *block = memory;
    for (BlockPiece *piece; (piece = block->pieces) != NULL; free(piece)) {
        block->pieces = piece->earlier;
    }
    free(block);
}

void accounts_free(Accounts *accounts)
{
    key_map_free(&accounts->sites, free);
    key_map_free(&accounts->partners, NULL);
    key_map_free(&accounts->blocks, free_block);
    key_map_free(&accounts->kept_blocks, free_block);
    free(accounts->releases.items);
}

static HeapSite *site_of(Accounts *accounts, const HeapCall *call)
{
    HeapSite *site =
        key_map_get_or_add(&accounts->sites, (Key){(uintptr_t)call->site}, sizeof *site);
    site->site = call->site;
    site->pid = site->pid == 0 || site->pid == call->pid ? call->pid : -1;
    return site;
}

static void charge(HeapSite *site, double seconds, double bytes)
{
    level_set(&site->level, seconds, site->level.latest + bytes);
}

static void enlarge(Accounts *accounts, HeapBlock *block, const HeapCall *call, uint64_t bytes)
{
    HeapSite *owner = site_of(accounts, call);
    const double close_seconds =
        CLOSE_PART_OF_WATCH * (call->seconds - accounts->watch_from_seconds);
    BlockPiece *piece = block->pieces;
    if (piece == NULL || piece->owner != owner || call->seconds - piece->seconds > close_seconds) {
        piece = NEW(BlockPiece);
        *piece = (BlockPiece){block->pieces, owner, call->seconds, .call_number = accounts->calls};
        block->pieces = piece;
    }
    piece->bytes += bytes;
    piece->calls++;
    block->bytes += bytes;
    charge(owner, call->seconds, (double)bytes);
}

// What was added last goes first.
static void reduce(HeapBlock *block, double seconds, uint64_t bytes)
{
    block->bytes -= bytes;
    for (BlockPiece *piece; bytes > 0 && (piece = block->pieces) != NULL;) {
        const uint64_t taken = MIN(bytes, piece->bytes);
        charge(piece->owner, seconds, -(double)taken);
        piece->bytes -= taken;
        bytes -= taken;
        if (piece->bytes == 0) {
            block->pieces = piece->earlier;
            free(piece);
        }
    }
}

static void discard(HeapBlock *block, double seconds)
{
    reduce(block, seconds, block->bytes);
    free_block(block);
}

static void lose_again(HeapBlock *kept)
{
    for (const BlockPiece *piece = kept->pieces; piece != NULL; piece = piece->earlier) {
        piece->owner->lost_again += (double)piece->calls;
    }
    free_block(kept);
}

// Whatever was at its address must have been freed unseen.
static void place(Accounts *accounts, HeapBlock *block, const HeapCall *call)
{
    block->key = (Key){call->space, call->address};
    block->seconds = call->seconds;
    HeapBlock *earlier = key_map_get(&accounts->blocks, block->key);
    if (earlier != NULL) {
        discard(earlier, call->seconds);
    } else if ((earlier = key_map_remove(&accounts->kept_blocks, block->key)) != NULL) {
        lose_again(earlier);
    }
    key_map_put(&accounts->blocks, block->key, block);
    accounts->last_freed = (Key){};
    accounts->calls++;
}

bool accounts_hold(const Accounts *accounts, const HeapCall *call)
{
    return key_map_get(&accounts->blocks, (Key){call->space, call->address}) != NULL;
}

// One entry point may call another, which has then reported the block.
static bool was_reported(const Accounts *accounts, const HeapCall *call)
{
    const HeapBlock *block = key_map_get(&accounts->blocks, (Key){call->space, call->address});
    return block != NULL && block->seconds > call->called_seconds;
}

void accounts_allocate(Accounts *accounts, const HeapCall *call)
{
    if (!was_reported(accounts, call)) {
        HeapBlock *block = NEW(HeapBlock);
        place(accounts, block, call);
        enlarge(accounts, block, call, call->bytes);
    }
}

// Another thread may have been given the old address before this call returned.
static HeapBlock *take_for_resize(Accounts *accounts, const HeapCall *call, uint64_t old_address,
                                  uint64_t old_bytes)
{
    const Key key = {call->space, old_address};
    HeapBlock *block = key_map_get(&accounts->blocks, key);
    if (block != NULL && block->seconds <= call->called_seconds) {
        return key_map_remove(&accounts->blocks, key);
    }
    if ((block = key_map_remove(&accounts->kept_blocks, key)) != NULL) {
        free_block(block);
    }
    block = NEW(HeapBlock);
    *block = (HeapBlock){.bytes = old_bytes != 0 ? old_bytes : call->bytes, .is_older = true};
    return block;
}

void accounts_resize(Accounts *accounts, const HeapCall *call, uint64_t old_address,
                     uint64_t old_bytes)
{
    if (was_reported(accounts, call)) {
        return;
    }
    HeapBlock *block = take_for_resize(accounts, call, old_address, old_bytes);
    block->was_resized = true;
    place(accounts, block, call);
    if (call->bytes <= block->bytes) {
        reduce(block, call->seconds, block->bytes - call->bytes);
    } else {
        enlarge(accounts, block, call, call->bytes - block->bytes);
    }
}

static Key partner_key(const HeapSite *allocator, const HeapSite *releaser)
{
    return (Key){(uintptr_t)allocator, (uintptr_t)releaser};
}

bool accounts_are_partners(const Accounts *accounts, const HeapSite *allocator,
                           const HeapSite *releaser)
{
    return key_map_get(&accounts->partners, partner_key(allocator, releaser)) != NULL;
}

void accounts_deallocate(Accounts *accounts, const HeapCall *call)
{
    const Key key = {call->space, call->address};
    HeapSite *releaser = site_of(accounts, call);
    HeapBlock *block = key_map_remove(&accounts->blocks, key);
    HeapBlock *kept = block == NULL ? key_map_remove(&accounts->kept_blocks, key) : NULL;
    const HeapBlock *known = block != NULL ? block : kept;
    if (known != NULL && known->pieces != NULL &&
        (known == kept || call->seconds - known->seconds >= long_life_seconds)) {
        key_map_put(&accounts->partners, partner_key(known->pieces->owner, releaser), releaser);
    }
    // operator delete may call free.
    if (block != NULL ? block->is_older : !key_equals(key, accounts->last_freed)) {
        ARRAY_PUSH(&accounts->releases,
                   (Release){releaser, call->seconds, call->bytes, accounts->calls});
    }
    accounts->last_freed = key;
    accounts->calls++;
    if (block != NULL) {
        discard(block, call->seconds);
    } else if (kept != NULL) {
        lose_again(kept);
    }
}

// Takes the call's range out of a block. The part above it becomes a block of the same owner.
static void cut(Accounts *accounts, HeapBlock *block, const HeapCall *call)
{
    const uint64_t start = block->key.minor;
    const uint64_t end = start + block->bytes;
    const uint64_t cut_end = MIN(end, call->address + call->bytes);
    const Key upper_key = {call->space, cut_end};
    if (cut_end < end && block->pieces != NULL &&
        key_map_get(&accounts->blocks, upper_key) == NULL) {
        HeapBlock *upper = NEW(HeapBlock);
        *upper = (HeapBlock){upper_key, end - cut_end, block->seconds, NEW(BlockPiece)};
        *upper->pieces = (BlockPiece){NULL, block->pieces->owner, block->pieces->seconds,
                                      upper->bytes, .calls = 1};
        charge(upper->pieces->owner, call->seconds, (double)upper->bytes);
        key_map_put(&accounts->blocks, upper_key, upper);
    }
    reduce(block, call->seconds, end - MAX(start, call->address));
    if (block->bytes == 0) {
        free_block(key_map_remove(&accounts->blocks, block->key));
    }
}

void accounts_unmap(Accounts *accounts, const HeapCall *call)
{
    const HeapBlock *whole = key_map_get(&accounts->blocks, (Key){call->space, call->address});
    HeapBlocks touched = {};
    size_t cursor = 0;
    for (HeapBlock *block; (whole == NULL || whole->bytes != call->bytes) &&
                           (block = key_map_next(&accounts->blocks, &cursor)) != NULL;) {
        if (block->key.major == call->space && block->key.minor < call->address + call->bytes &&
            call->address < block->key.minor + block->bytes) {
            ARRAY_PUSH(&touched, block);
        }
    }
    if (touched.count == 0) {
        accounts_deallocate(accounts, call);
    }
    for (size_t index = 0; index < touched.count; index++) {
        cut(accounts, touched.items[index], call);
    }
    free(touched.items);
}

size_t accounts_list_kept(Accounts *accounts, uint64_t space, BlockExtent blocks[], size_t most)
{
    enum { MOST_PASSED_FOR_EACH = 16 };
    size_t count = 0;
    for (size_t passed = 0; count < most && passed < most * MOST_PASSED_FOR_EACH; passed++) {
        const HeapBlock *block = key_map_next(&accounts->kept_blocks, &accounts->kept_cursor);
        if (block == NULL) {
            accounts->kept_cursor = 0;
            break;
        }
        if (block->key.major == space && !block->was_resized) {
            blocks[count++] = (BlockExtent){block->key.minor, block->bytes};
        }
    }
    return count;
}

void accounts_lose_kept(Accounts *accounts, uint64_t space, uint64_t address)
{
    lose_again(key_map_remove(&accounts->kept_blocks, (Key){space, address}));
}

static HeapBlocks take_blocks_of(KeyMap *blocks, const KeyMap *spaces)
{
    HeapBlocks taken = {};
    KeyMapSweep sweep = {blocks};
    for (const HeapBlock *block; (block = key_map_sweep_next(&sweep)) != NULL;) {
        if (key_map_get(spaces, (Key){block->key.major}) != NULL) {
            ARRAY_PUSH(&taken, key_map_sweep_remove(&sweep));
        }
    }
    return taken;
}

void accounts_forget(Accounts *accounts, const KeyMap *spaces, double seconds)
{
    const HeapBlocks recent = take_blocks_of(&accounts->blocks, spaces);
    const HeapBlocks kept = take_blocks_of(&accounts->kept_blocks, spaces);
    for (size_t index = 0; index < recent.count; index++) {
        discard(recent.items[index], seconds);
    }
    for (size_t index = 0; index < kept.count; index++) {
        lose_again(kept.items[index]);
    }
    free(recent.items);
    free(kept.items);
}

void accounts_begin_watch(Accounts *accounts, double seconds)
{
    accounts->is_watching = true;
    accounts->calls = 0;
    accounts->watch_from_seconds = seconds;
}

bool accounts_are_full(const Accounts *accounts)
{
    return accounts->blocks.count + accounts->releases.count > MOST_BLOCKS;
}

// How far into the watch a call came, from 0 to 1. The target may be off its CPU for much of a
// burst, so that goes by calls.
static double part_of_watch(const Accounts *accounts, Stretch watch, double seconds,
                            uint64_t call_number)
{
    return stretch_seconds(watch) < longest_burst_seconds
               ? (double)call_number / (double)accounts->calls
               : (seconds - watch.from_seconds) / stretch_seconds(watch);
}

static bool is_kept(const Accounts *accounts, const BlockPiece *piece, Stretch watch)
{
    return part_of_watch(accounts, watch, piece->seconds, piece->call_number) <= 2.0 / 3;
}

static Bucket bucket_of_piece(const BlockPiece *piece)
{
    const double calls = (double)piece->calls;
    return bucket_weighted((double)piece->bytes / calls, 0, calls);
}

double accounts_count(Accounts *accounts, double seconds)
{
    const Stretch watch = {accounts->watch_from_seconds, seconds};
    size_t cursor = 0;
    for (HeapSite *site; (site = key_map_next(&accounts->sites, &cursor)) != NULL;) {
        site->kept_now = site->released_now = (Bucket){};
    }
    cursor = 0;
    for (const HeapBlock *block; (block = key_map_next(&accounts->blocks, &cursor)) != NULL;) {
        for (const BlockPiece *piece = block->pieces; piece != NULL; piece = piece->earlier) {
            if (is_kept(accounts, piece, watch)) {
                bucket_join(&piece->owner->kept_now, bucket_of_piece(piece));
            }
        }
    }
    for (size_t index = 0; index < accounts->releases.count; index++) {
        const Release *release = &accounts->releases.items[index];
        if (part_of_watch(accounts, watch, release->seconds, release->call_number) >= 1.0 / 3) {
            bucket_join(&release->by->released_now, bucket_weighted((double)release->bytes, 0, 1));
        }
    }
    return accounts->is_watching ? stretch_seconds(watch) * 2 / 3 : 0;
}

// Leaves a block its kept pieces alone. The latest come first.
static void drop_young_pieces(const Accounts *accounts, HeapBlock *block, Stretch watch)
{
    for (BlockPiece *piece; (piece = block->pieces) != NULL && !is_kept(accounts, piece, watch);
         free(piece)) {
        block->pieces = piece->earlier;
    }
}

void accounts_end_watch(Accounts *accounts, double seconds)
{
    const Stretch watch = {accounts->watch_from_seconds, seconds};
    const double middle_seconds = stretch_point(watch, 0.5);
    track_add(&accounts->watched, middle_seconds, (Bucket){accounts_count(accounts, seconds)});
    size_t cursor = 0;
    for (HeapSite *site; (site = key_map_next(&accounts->sites, &cursor)) != NULL;) {
        track_add(&site->kept, middle_seconds, site->kept_now);
        track_add(&site->released, middle_seconds, site->released_now);
        site->keeping_watches += site->kept_now.weight > 0;
        site->level = (ByteLevel){};
    }
    cursor = 0;
    for (HeapBlock *block; (block = key_map_next(&accounts->blocks, &cursor)) != NULL;) {
        drop_young_pieces(accounts, block, watch);
        if (block->pieces != NULL && accounts->kept_blocks.count < MOST_BLOCKS) {
            key_map_put(&accounts->kept_blocks, block->key, block);
        } else {
            free_block(block);
        }
    }
    key_map_free(&accounts->blocks, NULL);
    accounts->releases.count = 0;
    accounts->is_watching = false;
}
