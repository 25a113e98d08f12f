#include "collectors/probes/waits/sites.h"

#include "base/clock.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    MOST_SITES = 50000,
    MOST_STACK_IDS = 1000000,
    PAGE_BYTES = 4096,
};

typedef struct SampleOfSites {
    Sites *sites;
    const StackSample *stack_sample;
} SampleOfSites;

static Site *add_site(Sites *sites, Key key, const Stack *stack, Cause cause)
{
    Site *site = allocate_zeroed(1, sizeof *site + stack->count * sizeof(const Function *));
    site->cause = cause;
    site->count = stack->count - 1;
    site->task = stack->frames[site->count];
    site->place = stack_program_frame(stack->frames, stack->count);
    for (size_t index = 0; index < site->count; index++) {
        site->frames[index] = stack->frames[index];
        site->kernel_count += stack->frames[index]->kind == FRAME_OF_KERNEL;
    }
    key_map_put(&sites->by_frames, key, site);
    return site;
}

void sites_init(Sites *sites)
{
    sites->symbolizer = symbolizer_new();
    Stack stack = {};
    stack_add(&stack, symbolizer_label(sites->symbolizer, FRAME_OF_LABEL, "[lost stack]"));
    stack_add(&stack, symbolizer_label(sites->symbolizer, FRAME_OF_TASK, "[unknown]"));
    sites->unknown = add_site(sites, (Key){}, &stack, (Cause){WAIT_ON_OTHER, "unknown", ON_OTHER});
}

void sites_free(Sites *sites)
{
    key_map_free(&sites->by_frames, free);
    key_map_free(&sites->by_stack, NULL);
    key_map_free(&sites->spaces, free);
    symbolizer_free(sites->symbolizer);
}

// Code that is in no mapping may be in a library that was loaded a moment ago.
static void publish_frame_rule(void *context, uint64_t pc, const CodeSite *site)
{
    const SampleOfSites *sample = context;
    UnwindRule unwind_rule = {{PLAIN_AT_END}};
    if (site->function == NULL) {
        unwind_rule.expires = (uint64_t)(clock_monotonic_nanoseconds() + NANOSECONDS_PER_SECOND);
    } else if (!stack_plain_rule(site, &unwind_rule.rule)) {
        return;
    }
    // Whole seconds, so that it is published once in each.
    if (site->generated_rule != NULL) {
        const int64_t seconds = clock_monotonic_nanoseconds() / NANOSECONDS_PER_SECOND;
        unwind_rule.expires = (uint64_t)((seconds + 1) * NANOSECONDS_PER_SECOND);
    }
    sample->sites->publish_rule(sample->sites->context,
                                &(UnwindRuleKey){sample->stack_sample->space, pc}, &unwind_rule);
}

static void notice_exec(Sites *sites, const StackSample *stack_sample)
{
    const Key key = {stack_sample->pid};
    uint64_t *space = key_map_get(&sites->spaces, key);
    if (space == NULL) {
        space = NEW(uint64_t);
        key_map_put(&sites->spaces, key, space);
    } else if (*space != stack_sample->space) {
        symbolizer_note_exec(sites->symbolizer, (pid_t)stack_sample->pid);
    }
    *space = stack_sample->space;
}

static Registers registers_of(const StackSample *stack_sample)
{
    Registers registers = {};
#ifdef __x86_64__
    static const uint8_t places[REGISTER_COUNT] = {10, 12, 11, 5, 13, 14, 4, 19, 9,
                                                   8,  7,  6,  3, 2,  1,  0, 16};
    for (size_t number = 0; number < REGISTER_COUNT; number++) {
        registers.values[number] = stack_sample->registers[places[number]];
    }
#else
    memcpy(registers.values, stack_sample->registers,
           MIN(sizeof registers, sizeof stack_sample->registers));
#endif
    return registers;
}

static bool is_still_blocked(const LateReading *late)
{
    const SampleOfSites *sample = late->context;
    return sample->sites->is_blocked(sample->sites->blocked, sample->stack_sample);
}

// The kernel takes no frames of a wait that began before its interpreter was announced.
static void supply_interpreted(SampleOfSites *sample, Unwinding *unwinding)
{
    const Sites *sites = sample->sites;
    const StackSample *stack_sample = sample->stack_sample;
    const PerfStamp stamp = {(pid_t)stack_sample->pid, (pid_t)stack_sample->tid,
                             (int64_t)stack_sample->nanoseconds};
    captures_announce(sites->captures, sites->symbolizer, stamp.pid);
    unwinding->captured = captures_take(sites->captures, stamp, 0);
    if ((stack_sample->id & SINGLE_USE) != 0) {
        unwinding->late = (LateReading){stamp.tid, is_still_blocked, sample};
    }
}

static void add_user_frames(Sites *sites, const StackSample *stack_sample, Stack *stack)
{
    notice_exec(sites, stack_sample);
    SampleOfSites sample = {sites, stack_sample};
    // The kernel's walk reads only what every copy holds, wherever in a page the stack begins.
    const size_t bytes = MIN(stack_sample->copied_bytes, STACK_COPY_BYTES - PAGE_BYTES);
    Unwinding unwinding = {
        .registers = registers_of(stack_sample),
        .stack_address = stack_sample->registers[SAVED_STACK],
        .stack = {stack_sample->user_stack, bytes},
        .was_interrupted = true,
    };
    if (sites->captures != NULL) {
        supply_interpreted(&sample, &unwinding);
    }
    const size_t most = stack->count + MOST_USER_FRAMES;
    stack_unwind(stack, sites->symbolizer, (pid_t)stack_sample->pid, &unwinding,
                 &(FrameVisitor){publish_frame_rule, &sample});
    if (stack->count > most) {
        stack->count = most;
        stack_add(stack, stack_cut_label(sites->symbolizer));
    }
}

static void read_stack(Sites *sites, const StackSample *stack_sample, Stack *stack)
{
    const uint64_t *addresses = (const uint64_t *)stack_sample->kernel_stack;
    size_t skipped = 0;
    while (skipped < MOST_KERNEL_FRAMES && addresses[skipped] != 0 &&
           is_scheduler_frame(symbolizer_kernel(sites->symbolizer, addresses[skipped]))) {
        skipped++;
    }
    stack_add_kernel(stack, sites->symbolizer, addresses + skipped, MOST_KERNEL_FRAMES - skipped);
    if (stack_sample->registers[SAVED_PC] != 0) {
        add_user_frames(sites, stack_sample, stack);
    }
    char name[sizeof stack_sample->name + 1] = "";
    memcpy(name, stack_sample->name, sizeof stack_sample->name);
    stack_add(stack, symbolizer_label(sites->symbolizer, FRAME_OF_TASK, name));
}

// Waits are told apart by their functions, and by the one line that is shown.
static uint64_t hash_of(const Stack *stack)
{
    const Function *functions[MAX_STACK_FRAMES + 1];
    for (size_t index = 0; index < stack->count; index++) {
        functions[index] = stack->frames[index]->whole;
    }
    functions[stack->count] = stack_program_frame(stack->frames, stack->count);
    return span_hash(
        (Span){(const char *)functions, (stack->count + 1) * sizeof(const Function *)});
}

void sites_take(Sites *sites, const StackSample *stack_sample)
{
    Stack stack;
    stack.count = 0;
    read_stack(sites, stack_sample, &stack);
    const Key key = {hash_of(&stack), stack_sample->is_in_io};
    Site *site = key_map_get(&sites->by_frames, key);
    if (site == NULL && sites->by_frames.count < MOST_SITES) {
        site = add_site(sites, key, &stack, cause_of(&stack, stack_sample));
        if (site->cause.reason == reason_poll) {
            site->by_packet = add_site(sites, (Key){key.major, 2}, &stack,
                                       (Cause){WAIT_ON_NETWORK, reason_poll, ON_IDLE});
        }
    }
    if (site != NULL && sites->by_stack.count < MOST_STACK_IDS) {
        key_map_put(&sites->by_stack, (Key){stack_sample->id}, site);
    }
}

Site *sites_find(const Sites *sites, const SumKey *key)
{
    Site *site = key_map_get(&sites->by_stack, (Key){key->stack});
    if (site == NULL) {
        return sites->unknown;
    }
    return key->is_ended_by_packet && site->by_packet != NULL ? site->by_packet : site;
}

void wait_sum_add(WaitSum *sum, const WaitSum *part)
{
    sum->count += part->count;
    sum->nanoseconds += part->nanoseconds;
    sum->longest_nanoseconds = MAX(sum->longest_nanoseconds, part->longest_nanoseconds);
}

// The C library's inner functions, named or not, say nothing that its public ones do not.
static bool is_inside_libc(const Function *function)
{
    const Span symbol = span_of(function->symbol);
    return function->object != NULL && strcmp(function->object, "libc.so.6") == 0 &&
           (span_starts_with(symbol, "__") || span_starts_with(symbol, "libc.so.6+"));
}

void site_append_frames(const Site *site, size_t first, Buffer *text)
{
    const size_t start = text->length;
    for (size_t index = first; index < site->count; index++) {
        const bool is_last_chance = index + 1 == site->count && text->length == start;
        if (!is_inside_libc(site->frames[index]) || is_last_chance) {
            buffer_append_string(text, text->length > start ? " < " : "");
            buffer_append_string(text, site->frames[index]->symbol);
        }
    }
}

void site_append_stack(const Site *site, Buffer *text)
{
    site_append_frames(site, site->count > site->kernel_count ? site->kernel_count : 0, text);
}
