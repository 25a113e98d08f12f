// Puts BPF programs on places in files, until the descriptor is closed. Only with libbpf.
#pragma once

#include "collectors/probes/latency/places.h"

#include <bpf/libbpf.h>

typedef struct Uprobe {
    const struct bpf_program *program;
    const Place *places; // all in one file
    size_t count;        // more than 1 only where uprobes_share_links()
    pid_t pid;           // 0 for every process
    uint64_t cookie;     // of the first place; they count up from there
    bool is_at_return;
} Uprobe;

typedef struct UprobeLink {
    struct bpf_link *event; // either this
    int descriptor;         // or this
} UprobeLink;

bool uprobes_share_links(void);

// Before the program is loaded.
void uprobe_prepare(struct bpf_program *program);
// After a failure errno says why.
bool uprobe_attach(const Uprobe *uprobe, UprobeLink *link);
void uprobes_detach(UprobeLink links[], size_t count);
