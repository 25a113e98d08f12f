#include "collectors/probes/leaks/heap_trace.h"

#include "base/clock.h"
#include "collectors/probes/leaks/glibc_chunks.h"

#include <stdlib.h>
#include <unistd.h>

typedef enum MappingUse {
    MAPPING_UNSEEN,
    MAPPING_FOR_CALLER,
    MAPPING_FOR_BLOCK, // glibc gives a large block one of its own
    MAPPING_FOR_POOL,  // whoever happens to need the next block makes an allocator grow
    MAPPING_FOR_LIBRARY,
} MappingUse;

void heap_trace_free(HeapTrace *trace)
{
    accounts_free(&trace->blocks);
    accounts_free(&trace->mappings);
    accounts_free(&trace->large_blocks);
    key_map_free(&trace->mappers, free);
    sites_free(&trace->sites);
    family_free(&trace->family);
    key_map_free(&trace->allocators.seen_files, NULL);
    for (size_t call = 0; call < LENGTH_OF(trace->allocators.places); call++) {
        places_free(&trace->allocators.places[call]);
    }
}

double heap_trace_seconds(const HeapTrace *trace, int64_t nanoseconds)
{
    return seconds_from_nanoseconds(nanoseconds - trace->start_nanoseconds);
}

static MappingUse find_use(const Site *site)
{
    const Function *allocator = site_allocator(site);
    const char *mapper = site->count > 0 ? site->frames[0]->object : NULL;
    if (allocator != NULL) {
        return is_glibc(allocator->object) ? MAPPING_FOR_BLOCK : MAPPING_FOR_POOL;
    }
    if (site->count > 1 && site->frames[1]->kind == FRAME_OF_LABEL) {
        return MAPPING_FOR_POOL; // For all that is known, since its stack is cut.
    }
    return mapper != NULL && is_dynamic_linker(mapper) ? MAPPING_FOR_LIBRARY : MAPPING_FOR_CALLER;
}

static MappingUse use_of(HeapTrace *trace, const Site *site)
{
    MappingUse *use = key_map_get_or_add(&trace->mappers, (Key){(uintptr_t)site}, sizeof *use);
    *use = *use == MAPPING_UNSEEN ? find_use(site) : *use;
    return *use;
}

static uint64_t whole_pages(uint64_t bytes)
{
    return roundup(bytes, (uint64_t)getpagesize());
}

// NULL for a mapping that is not followed. One that is unmapped at once comes without a stack.
static Accounts *accounts_for(HeapTrace *trace, const HeapEvent *event, const HeapCall *call)
{
    if (event->kind == PAGES_UNMAPPED && event->stack == 0) {
        return accounts_hold(&trace->large_blocks, call) ? &trace->large_blocks
               : accounts_hold(&trace->mappings, call)   ? &trace->mappings
                                                         : NULL;
    }
    const MappingUse use = use_of(trace, call->site);
    return use == MAPPING_FOR_POOL    ? NULL
           : use == MAPPING_FOR_BLOCK ? &trace->large_blocks
                                      : &trace->mappings;
}

static void take_mapping(Accounts *accounts, const HeapEvent *event, HeapCall call)
{
    if (accounts == NULL) {
        return;
    }
    call.bytes = whole_pages(call.bytes);
    if (event->kind == PAGES_UNMAPPED) {
        accounts_unmap(accounts, &call);
    } else if (event->old_address != 0) {
        accounts_resize(accounts, &call, event->old_address, whole_pages(event->old_bytes));
    } else if (!accounts_are_full(accounts)) {
        accounts_allocate(accounts, &call);
    }
}

static void take_block(Accounts *accounts, const HeapEvent *event, const HeapCall *call)
{
    if (event->kind == BLOCK_FREED) {
        accounts_deallocate(accounts, call);
    } else if (event->old_address != 0) {
        accounts_resize(accounts, call, event->old_address, 0);
    } else {
        accounts_allocate(accounts, call);
    }
}

void heap_trace_take(HeapTrace *trace, const HeapEvent *event)
{
    const double seconds = heap_trace_seconds(trace, (int64_t)event->time);
    Relative *relative =
        family_hear_of(&trace->family, (pid_t)event->pid, event->exec_count, seconds);
    const HeapCall call = {
        .site = sites_find(&trace->sites, &(SumKey){event->stack}),
        .pid = relative->pid,
        .space = relative->space,
        .called_seconds = heap_trace_seconds(trace, (int64_t)event->called),
        .seconds = seconds,
        .address = event->address,
        .bytes = event->bytes,
    };
    if ((event->stack & SINGLE_USE) != 0) {
        key_map_remove(&trace->sites.by_stack, (Key){event->stack});
    }
    trace->allocations += event->kind == BLOCK_ALLOCATED || event->kind == PAGES_MAPPED;
    if (event->kind == PAGES_MAPPED || event->kind == PAGES_UNMAPPED) {
        const MappingUse use = use_of(trace, call.site);
        relative->is_searched = relative->is_searched && use != MAPPING_FOR_LIBRARY;
        take_mapping(accounts_for(trace, event, &call), event, call);
    } else if (trace->blocks.is_watching) {
        trace->allocating_thread = (pid_t)event->tid;
        take_block(&trace->blocks, event, &call);
    }
}

// NAN once the thread is gone.
static double queued_seconds_of(pid_t tid)
{
    enum { RUNNING, WAITING, NUMBERS };
    Buffer text = {};
    uint64_t nanoseconds[NUMBERS];
    process_file_read(tid, "schedstat", &text);
    Span rest = buffer_span(&text);
    const bool is_read = span_take_numbers(&rest, nanoseconds, NUMBERS) == NUMBERS;
    buffer_free(&text);
    return is_read ? seconds_from_nanoseconds((int64_t)nanoseconds[WAITING]) : NAN;
}

// A thread that allocates stands for the target.
static void time_queueing(HeapTrace *trace)
{
    const double queued_seconds = queued_seconds_of(trace->timed_thread);
    trace->queued_seconds += fmax(0, queued_seconds - trace->timed_thread_seconds);
    trace->timed_thread_seconds = trace->timed_thread == trace->allocating_thread
                                      ? queued_seconds
                                      : queued_seconds_of(trace->allocating_thread);
    trace->timed_thread = trace->allocating_thread;
}

static void check_kept_blocks(HeapTrace *trace)
{
    if (trace->blocks.kept_blocks.count == 0 || !is_glibc(trace->allocators.file_name)) {
        return;
    }
    const Relatives living = family_by_growth(&trace->family);
    for (size_t index = 0; index < MIN(living.count, (size_t)MOST_WATCHED_PROCESSES); index++) {
        glibc_chunks_check(&trace->blocks, living.items[index]->pid, living.items[index]->space);
    }
    free(living.items);
}

void heap_trace_refresh(HeapTrace *trace, double seconds)
{
    time_queueing(trace);
    family_refresh(&trace->family, seconds);
    check_kept_blocks(trace);
    if (trace->family.ended_spaces.count > 0) {
        accounts_forget(&trace->blocks, &trace->family.ended_spaces, seconds);
        accounts_forget(&trace->mappings, &trace->family.ended_spaces, seconds);
        accounts_forget(&trace->large_blocks, &trace->family.ended_spaces, seconds);
        key_map_free(&trace->family.ended_spaces, NULL);
    }
}
