// What markers and functions share: reading a site's operands, and an event's texts.
#pragma once

#include "collectors/probes/latency/tally.bpf.h"

enum { MOST_REGISTERS = 32 };

const volatile bool keeps_texts;
const volatile bool has_cookies;

EventText blank_text;

// By cookie.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 2);
    __type(key, __u32);
    __type(value, SiteOperands);
} sites SEC(".maps");

// Where the kernel has no cookies, a program of trampoline_bpf.c leaves one here and goes on to
// `trampoline_target`.
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} left_cookies SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} trampoline_target SEC(".maps");

// When it is full, the texts that have waited longest make room.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, SubjectKey); // the owner, and the time of the start
    __type(value, EventText);
} open_texts SEC(".maps");

static __always_inline const SiteOperands *site_of(void *registers)
{
    if (has_cookies) {
        return bpf_map_lookup_elem(&sites, &(__u32){(__u32)bpf_get_attach_cookie(registers)});
    }
    const __u32 *cookie = bpf_map_lookup_elem(&left_cookies, &(__u32){0});
    return cookie != NULL ? bpf_map_lookup_elem(&sites, cookie) : NULL;
}

static __always_inline __u64 read_register(const void *registers, __s8 place)
{
    __u64 value = 0;
    if (place >= 0 && place < MOST_REGISTERS) {
        bpf_probe_read_kernel(&value, sizeof value, registers + place * sizeof value);
    }
    return value;
}

static __noinline bool read_operand(const void *registers, const Operand *operand, __u64 *value)
{
    const __u64 bytes = operand->bytes;
    *value = 0;
    if (bytes == 0 || bytes > sizeof *value) {
        return true;
    }
    __u64 number = operand->constant + read_register(registers, operand->base) +
                   (read_register(registers, operand->index) << operand->index_shift);
    if (operand->is_in_memory) {
        if (bpf_probe_read_user(value, bytes, (const void *)number) != 0) {
            return false;
        }
        number = *value;
    }
    const __u64 unused_bits = 64 - 8 * bytes;
    number <<= unused_bits;
    *value = operand->is_signed ? (__u64)((__s64)number >> unused_bits) : number >> unused_bits;
    return true;
}

// At the start, since by the end the program may have freed it.
static __always_inline void keep_text(const SubjectKey *key, const void *registers,
                                      const SiteOperands *site)
{
    EventText *text = map_find_or_add(&open_texts, key, &blank_text);
    for (int index = 0; text != NULL && index < MOST_TEXTS; index++) {
        __u64 address = 0;
        __u64 length = 0;
        read_operand(registers, &site->text_addresses[index], &address);
        read_operand(registers, &site->text_lengths[index], &length);
        if (site->text_lengths[index].bytes == 0) {
            bpf_probe_read_user_str(text->parts[index], TEXT_BYTES, (const void *)address);
        } else {
            length = length < TEXT_BYTES ? length : TEXT_BYTES - 1;
            __asm__ volatile("" : "+r"(length)); // Keeps the mask, which the verifier needs.
            bpf_probe_read_user(text->parts[index], length & (TEXT_BYTES - 1),
                                (const void *)address);
        }
    }
}

static __always_inline void pass_text(const SubjectKey *key, SlowEvent *event)
{
    const EventText *text = event != NULL ? bpf_map_lookup_elem(&open_texts, key) : NULL;
    if (event != NULL) {
        bpf_probe_read_kernel(&event->text, sizeof event->text, text != NULL ? text : &blank_text);
    }
    bpf_map_delete_elem(&open_texts, key);
}

// An event of the current thread. Its text is kept under `owner`. Helpers give most of what
// book_task_event() would read from the task, and cost less.
static __always_inline void book_own_event(LatencyCounts *tally, __u64 owner, __u64 start,
                                           __u64 end)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    const __u64 ids = bpf_get_current_pid_tgid();
    Identity identity = {(__u32)(ids >> 32), (__u32)ids};
    if (surroundings.pid_namespace != 0) {
        identify_task(&identity, task);
    } else {
        bpf_get_current_comm(identity.name, sizeof identity.name);
    }
    const SubjectKey subject = {(__u32)ids, BPF_CORE_READ(task, start_time)};
    SlowEvent *event = book_event(tally, &subject, &identity, start, end);
    if (keeps_texts) {
        pass_text(&(SubjectKey){owner, start}, event);
    }
}
