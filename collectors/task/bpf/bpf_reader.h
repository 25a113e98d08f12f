// The reader that has the kernel walk its own threads, with a BPF task iterator. It needs BTF,
// CAP_BPF and CAP_PERFMON, and fills the same facts as /proc does.
#pragma once

#include "collectors/task/scan/scan.h"

#include <errno.h>

typedef struct BpfReader BpfReader;

#ifdef HAVE_LIBBPF

// For about so many threads. NULL, with errno, where it cannot be loaded.
BpfReader *bpf_reader_new(size_t threads);
void bpf_reader_free(BpfReader *reader);

// False if the pass failed. The ledger is still sound, and another reader can take over.
bool bpf_reader_scan(BpfReader *reader, Scan *scan);

#else

static inline BpfReader *bpf_reader_new(size_t)
{
    errno = ENOSYS;
    return NULL;
}

static inline void bpf_reader_free(BpfReader *)
{
}

static inline bool bpf_reader_scan(BpfReader *, Scan *)
{
    return false;
}

#endif
