// Times a function's calls from breakpoints alone. layout.h lists their roles.
//
// A call is known by the place of its frame, which is the same at its entry, at a tail call and at
// its return. So calls can recurse, and coroutines can take theirs from thread to thread. A call
// that an exception or longjmp leaves is never ended, and gives way to the next one in its place.
#pragma once

#include "collectors/probes/latency/operands.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct linux_binprm {
    unsigned secureexec : 1;
};

#pragma clang attribute pop

enum { SAVED_REGISTERS = 6 };

typedef enum Stage { STAGE_INSIDE, STAGE_JUMPING, STAGE_AWAY } Stage;

typedef struct FrameKey {
    __u64 process;
    __u64 goroutine;
    __u64 place;
    __u64 saved_registers; // only for a displaced call
} FrameKey;

typedef struct OpenCall {
    __u64 start;
    __u64 return_address;
    __u64 saved_registers; // their hash
    __u32 stage;
    __u32 is_unwatched; // it departed while its caller was not known to have a breakpoint
} OpenCall;

// Where a breakpoint was hit.
typedef struct Hit {
    FrameKey key;
    __u64 return_address;
    __u64 saved_registers;
    __u64 now;
    LatencyCounts *tally;
} Hit;

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, FrameKey);
    __type(value, OpenCall);
} open_calls SEC(".maps");

// Calls that gave way. Coroutines that take turns on one stack, as greenlets do, come back to them.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, FrameKey);
    __type(value, OpenCall);
} displaced_calls SEC(".maps");

// The return addresses that usetop has been told of, and whether it has a breakpoint there.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, CallerKey);
    __type(value, __u8);
} callers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 256 << 10);
} uprobe_requests SEC(".maps");

// Go moves a stack when it grows, so its frames are measured from the stack's top. A goroutine
// begins with the bounds of its stack; C code in the same file has something else in that register.
static __always_inline void measure_from_goroutine(FrameKey *key, const void *registers,
                                                   const CallOperands *call)
{
    __u64 goroutine = 0;
    __u64 bounds[2] = {0};
    read_operand(registers, &call->goroutine, &goroutine);
    if (goroutine != 0 &&
        bpf_probe_read_user(bounds, sizeof bounds, (const void *)goroutine) == 0 &&
        bounds[0] <= key->place && key->place < bounds[1]) {
        key->goroutine = goroutine;
        key->place = bounds[1] - key->place;
    }
}

static __always_inline __u64 hash_saved_registers(const void *registers, const Operand *first)
{
    __u64 hash = 0;
    for (int index = 0; first->bytes != 0 && index < SAVED_REGISTERS; index++) {
        hash = mix(hash, read_register(registers, first->base + index));
    }
    return hash;
}

// In the caller, the return address is not yet on the stack, or has just been taken off.
static __noinline void locate_frame(Hit *hit, const void *registers, const CallOperands *call,
                                    bool is_in_caller)
{
    __u64 place = 0;
    read_operand(registers, &call->stack_pointer, &place);
    place -= is_in_caller ? call->return_address_bytes : 0;
    const Operand on_stack = {(__s64)place, NO_REGISTER, NO_REGISTER, .is_in_memory = true,
                              .bytes = call->return_address_bytes};
    read_operand(registers, call->link.bytes != 0 ? &call->link : &on_stack, &hit->return_address);
    hit->return_address &= CODE_ADDRESS_MASK;
    hit->saved_registers = hash_saved_registers(registers, &call->first_saved);
    hit->key = (FrameKey){bpf_get_current_pid_tgid() >> 32, .place = place};
    measure_from_goroutine(&hit->key, registers, call);
}

static __noinline void start_call(const Hit *hit, const void *registers, const SiteOperands *site)
{
    count(&hit->tally->starts);
    const OpenCall *earlier = bpf_map_lookup_elem(&open_calls, &hit->key);
    if (earlier != NULL && earlier->saved_registers != hit->saved_registers) {
        FrameKey key = hit->key;
        key.saved_registers = earlier->saved_registers;
        bpf_map_update_elem(&displaced_calls, &key, earlier, BPF_ANY);
    }
    const OpenCall call = {bpf_ktime_get_ns(), hit->return_address, hit->saved_registers};
    if (bpf_map_update_elem(&open_calls, &hit->key, &call, BPF_ANY) != 0) {
        count(&hit->tally->crowded_out);
    } else if (keeps_texts) {
        keep_text(&(SubjectKey){hit->key.process, call.start}, registers, site);
    }
}

static __noinline void end_call(const Hit *hit, const OpenCall *call)
{
    count(&hit->tally->ends);
    if (call->is_unwatched) {
        count(&hit->tally->unwatched_ends);
    }
    book_own_event(hit->tally, hit->key.process, call->start, hit->now);
}

static __always_inline void end_open_call(const Hit *hit, const OpenCall *call)
{
    end_call(hit, call);
    bpf_map_delete_elem(&open_calls, &hit->key);
}

static __always_inline void return_from_call(const Hit *hit, const OpenCall *call)
{
    FrameKey key = hit->key;
    key.saved_registers = hit->saved_registers;
    const bool is_latest = call != NULL && call->saved_registers == hit->saved_registers;
    const OpenCall *displaced = is_latest ? NULL : bpf_map_lookup_elem(&displaced_calls, &key);
    if (displaced != NULL) {
        end_call(hit, displaced);
        bpf_map_delete_elem(&displaced_calls, &key);
    } else if (call != NULL) {
        end_open_call(hit, call);
    } else {
        count(&hit->tally->ends);
        count(&hit->tally->stray_ends);
    }
}

static __always_inline void depart(const Hit *hit, OpenCall *call)
{
    call->stage = STAGE_AWAY;
    const CallerKey key = {hit->key.process, call->return_address};
    const __u8 *is_watched = bpf_map_lookup_elem(&callers, &key);
    if (is_watched == NULL) {
        UprobeRequest item = {key, REQUEST_FOR_CALLER,
                              visible_pid((const void *)bpf_get_current_task())};
        bpf_map_update_elem(&callers, &key, &(__u8){false}, BPF_NOEXIST);
        if (bpf_ringbuf_output(&uprobe_requests, &item, sizeof item, 0) != 0) {
            bpf_map_delete_elem(&callers, &key);
        }
    }
    if ((is_watched == NULL || !*is_watched) && !call->is_unwatched) {
        call->is_unwatched = true;
        count(&hit->tally->unwatched_departures);
    }
}

static __noinline void pass_caller(const Hit *hit, __u32 roles)
{
    const OpenCall *call = bpf_map_lookup_elem(&open_calls, &hit->key);
    if (call == NULL) {
        return;
    }
    if ((roles & CALL_RESUMES) != 0 && call->stage == STAGE_AWAY &&
        call->return_address == hit->return_address) {
        end_open_call(hit, call);
    } else if ((roles & CALL_REPLACES) != 0) {
        bpf_map_delete_elem(&open_calls, &hit->key);
    }
}

static __noinline void pass_entry(const Hit *hit, const void *registers, const SiteOperands *site)
{
    OpenCall *call = bpf_map_lookup_elem(&open_calls, &hit->key);
    if (call != NULL && call->stage == STAGE_JUMPING) {
        call->stage = STAGE_INSIDE;
    } else if ((site->call.roles & CALL_ENTERS) != 0) {
        start_call(hit, registers, site);
    } else if (call != NULL && call->stage == STAGE_INSIDE) {
        bpf_map_delete_elem(&open_calls, &hit->key); // It was left without a return.
    }
}

static __noinline void pass_body(const Hit *hit, __u32 roles)
{
    OpenCall *call = bpf_map_lookup_elem(&open_calls, &hit->key);
    if ((roles & CALL_RETURNS) != 0) {
        return_from_call(hit, call);
    } else if (call == NULL || call->return_address != hit->return_address) {
        return;
    } else if ((roles & CALL_MAY_RETURN) != 0) {
        end_open_call(hit, call);
    } else if ((roles & CALL_DEPARTS) != 0) {
        depart(hit, call);
    } else {
        call->stage = (roles & CALL_JUMPS) != 0 ? STAGE_JUMPING : STAGE_INSIDE;
    }
}

SEC("uprobe")
int call_by_cookie(void *registers)
{
    const SiteOperands *site = site_of(registers);
    Hit hit = {.now = bpf_ktime_get_ns(), .tally = target_includes_current() ? own_tally() : NULL};
    if (hit.tally == NULL || site == NULL) {
        return 0;
    }
    const __u32 roles = site->call.roles;
    const __u32 in_caller = CALL_RESUMES | CALL_REPLACES;
    const __u32 at_entry = CALL_ENTERS | CALL_ARRIVES;
    if ((roles & in_caller) != 0) {
        locate_frame(&hit, registers, &site->call, true);
        pass_caller(&hit, roles);
    }
    if ((roles & ~in_caller) != 0) {
        locate_frame(&hit, registers, &site->call, false);
    }
    if ((roles & at_entry) != 0) {
        pass_entry(&hit, registers, site);
    }
    if ((roles & ~(in_caller | at_entry)) != 0) {
        pass_body(&hit, roles);
    }
    return 0;
}

// The kernel takes its perf events off a process that gains privileges, and its uprobes with them.
SEC("raw_tp/sched_process_exec")
int notice_privileges(struct bpf_raw_tracepoint_args *event)
{
    const struct linux_binprm *program = (const void *)event->args[2];
    if (target_includes_current() && BPF_CORE_READ_BITFIELD_PROBED(program, secureexec) != 0) {
        UprobeRequest item = {.kind = REQUEST_FOR_PRIVILEGES,
                              .pid = visible_pid((const void *)bpf_get_current_task())};
        bpf_ringbuf_output(&uprobe_requests, &item, sizeof item, 0);
    }
    return 0;
}
