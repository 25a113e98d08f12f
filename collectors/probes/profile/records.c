#include "collectors/probes/profile/records.h"

#include "base/clock.h"

#include <sys/sysmacros.h>

struct perf_event_attr timer_attributes(uint64_t samples_per_second)
{
    // A timer, not a hardware counter: it is there in every virtual machine, and counts time.
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)NANOSECONDS_PER_SECOND / samples_per_second,
        .sample_type = PERF_SAMPLE_CALLCHAIN,
        .exclude_idle = true,
    };
    perf_rings_prepare(&attributes);
    return attributes;
}

struct perf_event_attr profile_attributes(const ProfileSettings *settings)
{
    struct perf_event_attr attributes = timer_attributes(settings->samples_per_second);
    attributes.mmap = attributes.mmap2 = true;
    attributes.comm = attributes.comm_exec = true;
    attributes.task = true;
    if (CAN_UNWIND) {
        attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes.sample_regs_user = SAMPLED_REGISTERS;
        attributes.sample_stack_user = (uint32_t)settings->stack_bytes & ~7U;
    }
    return attributes;
}

static Span take_bytes(Span *rest, uint64_t bytes)
{
    const Span taken = {rest->bytes, bytes < rest->length ? (size_t)bytes : rest->length};
    *rest = (Span){rest->bytes + taken.length, rest->length - taken.length};
    return taken;
}

void record_take(Span *rest, void *out, size_t bytes)
{
    const Span taken = take_bytes(rest, bytes);
    memset(out, 0, bytes);
    memcpy(out, taken.bytes, taken.length);
}

static uint64_t take_number(Span *rest)
{
    uint64_t number = 0;
    record_take(rest, &number, sizeof number);
    return number;
}

// Markers in the list say whose addresses follow.
void record_take_chains(Span *rest, Chain *kernel, Chain *user)
{
    kernel->count = user->count = 0;
    Chain *chain = NULL;
    for (uint64_t left = take_number(rest); left > 0 && rest->length > 0; left--) {
        const uint64_t address = take_number(rest);
        if (address == (uint64_t)PERF_CONTEXT_KERNEL) {
            chain = kernel;
        } else if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            chain = address == (uint64_t)PERF_CONTEXT_USER ? user : NULL;
        } else if (chain != NULL && chain->count < MAX_STACK_FRAMES) {
            chain->addresses[chain->count++] = address;
        }
    }
}

// False for a kernel thread, a 32-bit process, and where nothing can be unwound.
static bool take_user_state(Span *rest, Unwinding *unwinding)
{
    if (take_number(rest) != PERF_SAMPLE_REGS_ABI_64) {
        return false;
    }
    for (int place = 0; place < __builtin_popcountll(SAMPLED_REGISTERS); place++) {
        unwinding->registers.values[DWARF_NUMBER_OF_SAMPLED(place)] = take_number(rest);
    }
    Span room = take_bytes(rest, take_number(rest));
    unwinding->stack = take_bytes(&room, take_number(rest));
    unwinding->stack_address = unwinding->registers.values[REGISTER_STACK];
    unwinding->was_interrupted = true;
    return true;
}

bool record_read_stack(Span sample, InterpretedSamples *interpreted, Stack *stack)
{
    Symbolizer *symbolizer = interpreted->symbolizer;
    PerfStamp stamp;
    record_take(&sample, &stamp, sizeof stamp);
    Chain kernel;
    Chain user;
    record_take_chains(&sample, &kernel, &user);
    stack_add_kernel(stack, symbolizer, kernel.addresses, kernel.count);

    // An exiting thread has registers, but no memory any more, and so no user chain.
    Unwinding unwinding = {.nanoseconds = stamp.nanoseconds};
    if (user.count > 0 && take_user_state(&sample, &unwinding)) {
        interpreted_supply(interpreted, stamp, &unwinding);
        return stack_unwind(stack, symbolizer, stamp.pid, &unwinding, NULL);
    }
    stack_add_user(stack, symbolizer, stamp.pid, user.addresses, user.count);
    if (stack->count == 0) {
        stack_add(stack, symbolizer_user(symbolizer, stamp.pid, 0));
    }
    return true;
}

void record_read_mapping(Span body, Symbolizer *symbolizer)
{
    struct {
        int32_t pid, tid;
        uint64_t start, bytes, offset;
        uint32_t major, minor;
        uint64_t inode, generation;
        uint32_t protection, flags;
    } record;
    record_take(&body, &record, sizeof record);
    const Mapping mapping = {
        .start = record.start,
        .end = record.start + record.bytes,
        .offset = record.offset,
        .device = makedev(record.major, record.minor),
        .inode = record.inode,
        .path = (char *)body.bytes,
    };
    symbolizer_note_mapping(symbolizer, record.pid, &mapping);
}
