// A uprobe that is a perf event takes a third of a second to remove. Newer kernels have links of
// their own for uprobes, which are quick, but libbpf 1.1 does not know them.
#include "collectors/probes/latency/uprobes.h"

#include "base/thread.h"
#include "collectors/probes/bpf/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    UPROBE_LINK_TYPE = 48, // BPF_TRACE_UPROBE_MULTI
    UPROBE_LINK_AT_RETURN = 1,
};

// The link_create member of bpf_attr.
typedef struct LinkRequest {
    uint32_t program;
    uint32_t unused_target;
    uint32_t type;
    uint32_t unused_flags;
    uint64_t path; // these four are addresses
    uint64_t offsets;
    uint64_t semaphore_offsets;
    uint64_t cookies;
    uint32_t count;
    uint32_t flags;
    uint32_t pid;
    uint32_t padding;
} LinkRequest;

// They came with Linux 6.6, but until 6.10 one for a process saw only its first thread. They take
// arrays of the kernel's longs, whose width a 32-bit program cannot tell.
bool uprobes_share_links(void)
{
    return sizeof(long) == sizeof(uint64_t) && !bpf_kernel_is_before(6, 10, 0);
}

void uprobe_prepare(struct bpf_program *program)
{
    if (uprobes_share_links()) {
        bpf_program__set_expected_attach_type(program, (enum bpf_attach_type)UPROBE_LINK_TYPE);
    }
}

static int attach_link(const Uprobe *uprobe, const char *path)
{
    unsigned long offsets[MOST_PLACES];
    unsigned long semaphore_offsets[MOST_PLACES];
    uint64_t cookies[MOST_PLACES];
    for (size_t index = 0; index < uprobe->count; index++) {
        offsets[index] = (unsigned long)uprobe->places[index].offset;
        semaphore_offsets[index] = (unsigned long)uprobe->places[index].semaphore_offset;
        cookies[index] = uprobe->cookie + index;
    }
    const LinkRequest request = {
        .program = (uint32_t)bpf_program__fd(uprobe->program),
        .type = UPROBE_LINK_TYPE,
        .path = (uintptr_t)path,
        .offsets = (uintptr_t)offsets,
        .semaphore_offsets = (uintptr_t)semaphore_offsets,
        .cookies = (uintptr_t)cookies,
        .count = (uint32_t)uprobe->count,
        .flags = uprobe->is_at_return ? UPROBE_LINK_AT_RETURN : 0,
        .pid = (uint32_t)uprobe->pid,
    };
    return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request);
}

static struct bpf_link *attach_event(const Uprobe *uprobe, const char *path)
{
    const struct bpf_uprobe_opts options = {
        .sz = sizeof options,
        .ref_ctr_offset = (size_t)uprobe->places->semaphore_offset,
        .bpf_cookie = uprobe->cookie,
        .retprobe = uprobe->is_at_return,
    };
    return bpf_program__attach_uprobe_opts(uprobe->program, uprobe->pid != 0 ? uprobe->pid : -1,
                                           path, (size_t)uprobe->places->offset, &options);
}

bool uprobe_attach(const Uprobe *uprobe, UprobeLink *link)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", uprobe->places->descriptor);
    *link = uprobes_share_links() ? (UprobeLink){NULL, attach_link(uprobe, path)}
                                  : (UprobeLink){attach_event(uprobe, path), -1};
    return link->event != NULL || link->descriptor >= 0;
}

static void *detach(void *argument)
{
    const UprobeLink *link = argument;
    if (link->event != NULL) {
        bpf_link__destroy(link->event);
    } else {
        close(link->descriptor);
    }
    return NULL;
}

// Each waits until no CPU can still be in its program, so they all wait at once.
void uprobes_detach(UprobeLink links[], size_t count)
{
    ARRAY_OF(pthread_t) threads = {};
    for (size_t index = 0; index < count; index++) {
        pthread_t thread;
        if (thread_start(&thread, "detach", detach, &links[index])) {
            ARRAY_PUSH(&threads, thread);
        } else {
            detach(&links[index]);
        }
    }
    for (size_t index = 0; index < threads.count; index++) {
        pthread_join(threads.items[index], NULL);
    }
    free(threads.items);
}
