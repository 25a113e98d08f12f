// The calls and errors to watch are the denials in limit_types.c.
#include "collectors/bpf/loader.h"
#include "collectors/limits/refusal_layout.h"
#include "collectors/limits/refusals.h"
#include "collectors/limits/refusals.skel.h"
#include "tables/limit.h"

#include <assert.h>
#include <errno.h>
#include <sys/syscall.h>

// clang-format off
#define CALL(name) [SYS_##name] = #name
static const char *const call_names[MOST_CALL_NUMBERS] = {
    CALL(openat), CALL(openat2), CALL(accept4), CALL(socket), CALL(socketpair), CALL(pipe2),
    CALL(dup), CALL(eventfd2), CALL(epoll_create1), CALL(clone), CALL(clone3), CALL(mremap),
    CALL(mprotect), CALL(mlock), CALL(mlock2), CALL(mlockall), CALL(write), CALL(writev),
    CALL(pwrite64), CALL(pwritev), CALL(ftruncate), CALL(fallocate), CALL(rt_sigqueueinfo),
    CALL(rt_tgsigqueueinfo), CALL(tgkill), CALL(timer_create), CALL(inotify_init1),
    CALL(inotify_add_watch), CALL(io_setup), CALL(mount), CALL(move_mount), CALL(add_key),
    CALL(keyctl), CALL(request_key), CALL(shmget), CALL(semget), CALL(msgget),
#ifdef SYS_fork
    CALL(fork), CALL(vfork), CALL(open), CALL(inotify_init),
#endif
#ifdef SYS_mmap2
    CALL(mmap2),
#else
    CALL(mmap), CALL(accept),
#endif
};

#define NAMED(error) [error] = #error
static const char *const error_names[] = {
    NAMED(EAGAIN), NAMED(EDQUOT), NAMED(EFBIG), NAMED(EMFILE), NAMED(ENFILE), NAMED(ENOMEM),
    NAMED(ENOSPC),
};
// clang-format on

static uint8_t error_named(const char *name)
{
    for (size_t error = 0; error < LENGTH_OF(error_names); error++) {
        if (error_names[error] != NULL && strcmp(error_names[error], name) == 0) {
            return (uint8_t)error;
        }
    }
    assert(false && "a denial's error is missing from error_names");
    return 0;
}

static void watch_denial(struct refusals_bpf *program, const Denial *denial)
{
    const uint8_t error = error_named(denial->error);
    for (size_t call = 0; call < MOST_CALL_NUMBERS; call++) {
        if (call_names[call] != NULL && span_lists(span_of(denial->calls), ' ', call_names[call])) {
            __u8 *errors = program->rodata->errors_of_call[call];
            errors[errors[0] != 0 && errors[0] != error] = error;
        }
    }
}

static void stop(void *program)
{
    refusals_bpf__destroy(program);
}

static void *start(Collection *, Error *error)
{
    if (!bpf_check(error)) {
        return NULL;
    }
    struct refusals_bpf *program = allocation_checked(refusals_bpf__open());
    for (size_t id = 0; id < LIMIT_ID_COUNT; id++) {
        if (limit_types[id].denial.error != NULL) {
            watch_denial(program, &limit_types[id].denial);
        }
    }
    watch_denial(program, &filesystem_denial);
    if (!bpf_load(program->skeleton, error)) {
        const int cause = errno;
        stop(program);
        errno = cause;
        return NULL;
    }
    return program;
}

static void take_count(const void *key_bytes, const void *value, void *tracing)
{
    const RefusalKey *key = key_bytes;
    const RefusalCount *count = value;
    Row *row = tracing_row(tracing, (Key){key->owner, (uint64_t)key->call << 32 | key->error});
    row_set_owner(row, REFUSAL_PID, &count->owner);
    if (!row_knows(row, REFUSAL_CALL)) {
        row_set_string(row, REFUSAL_CALL, call_names[key->call]);
        row_set_string(row, REFUSAL_ERROR, error_names[key->error]);
    }
    row_add(row, REFUSAL_CALLS, count->calls);
}

static void read_counts(void *opened, Tracing *tracing, Collection *)
{
    const struct refusals_bpf *program = opened;
    bpf_map_drain(program->maps.refusals, take_count, tracing);
}

const Tracer refusal_tracer = {&refusal_table, start, read_counts, stop};
