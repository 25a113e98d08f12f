// Waits judged by the kernel's stack, which only root may read, or else by its one function in
// wchan. That is all that Yama leaves an ordinary user, so the descriptor then has to be inferred.
#include "collectors/waiting/reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// Names come with "+0x5c/0x110", and with the compiler's ".isra.0".
static bool take_function(KernelPlace *place, Span name)
{
    char function[sizeof place->function];
    snprintf(function, sizeof function, "%.*s", (int)name.length, name.bytes);
    function[strcspn(function, ".+\n")] = '\0';
    place->cause = cause_in_kernel(function);
    if (place->cause != NULL || place->function[0] == '\0') {
        memcpy(place->function, function, sizeof function);
    }
    return place->cause != NULL;
}

KernelPlace kernel_place_of(KernelFiles *files, WatchedTask task)
{
    KernelPlace place = {};
    Span text;
    if (thread_file_read(files, task, "stack", &text) && text.length > 0) {
        for (Span address, name; span_take_word(&text, &address) && span_take_line(&text, &name);) {
            if (take_function(&place, span_trim(name))) {
                break;
            }
        }
    } else if (thread_file_read(files, task, "wchan", &text) && text.length > 1) {
        take_function(&place, text);
    }
    return place;
}

static bool is_block_io(const char *function)
{
    return symbol_matches(
        "folio_* *wait_on_page* *lock_page* *_buffer *bio* blk* *dio* rq_qos_wait "
        "io_schedule* filemap_* ext4_* xfs_* btrfs_* *sb_start_write*",
        function);
}

// No file tells which mount it is, as in a close(), but there may be only one. `file` may be empty.
static void wait_on_nfs(const Sleeper *sleeper, const char *file)
{
    WaitReader *reader = sleeper->reader;
    const Mount *mount =
        only_nfs_mount(mounts_of_process(&reader->mounts, reader->files, sleeper->thread->task));
    char *name = mount != NULL ? mount_called(mount) : copy_string("NFS");
    wait_describe(sleeper->wait, ON_DISK, "%.180s%s%s", file, file[0] != '\0' ? " on " : "", name);
    sleeper->wait->device = mount != NULL ? mount->device : 0;
    sleeper->wait->is_device_inferred = true;
    free(name);
}

void wait_in_kernel(const Sleeper *sleeper, const KernelPlace *place, const char *file)
{
    Wait *wait = sleeper->wait;
    const ThreadState *thread = sleeper->thread;
    const Cause *cause = place->cause;
    const bool has_file = file[0] != '\0';
    // A thread that has gone on to another sleep shows a cause that cannot be this call's.
    const bool fits_file = cause != NULL && (cause->activity == ON_MEMORY ||
                                             strcmp(cause->reason, "kernel lock") == 0);
    wait->is_in_nfs = cause != NULL && strcmp(cause->reason, "NFS") == 0;
    if (wait->is_in_nfs && wait->device == 0) {
        wait_on_nfs(sleeper, file);
    } else if (has_file && fits_file) {
        wait_describe(wait, cause->activity, "%s (%s)", file, cause->reason);
    } else if (has_file) {
        wait_describe(wait, ON_DISK, "%s", file);
    } else if (thread->call == CALL_MAPS_MEMORY && (cause == NULL || cause->activity == ON_LOCK)) {
        wait_describe(wait, ON_MEMORY, "its own mappings");
    } else if (cause != NULL) {
        wait_describe(wait, cause->activity, "%s",
                      cause->activity == ON_SLEEP ? "" : cause->reason);
    } else if (thread->pc == 0 && !thread->is_call_hidden && thread->letter == 'S') {
        wait_describe(wait, ON_IDLE, "%s", place->function); // A kernel thread.
    } else if (thread->call == CALL_IS_FAULT && thread->letter == 'D') {
        wait_describe(wait, ON_DISK, "page faults");
    } else {
        wait_describe(wait, is_block_io(place->function) ? ON_DISK : ON_OTHER, "%s",
                      place->function);
        wait->was_missed = place->function[0] == '\0';
    }
}

// Those of the process that lead to `prefix`, and only one for each object.
static void list_candidates(const Sleeper *sleeper, const char *prefix, bool writes,
                            AwaitedList *candidates)
{
    KernelFiles *files = sleeper->reader->files;
    PidList descriptors = {};
    const pid_t id = descriptors_of(files, sleeper_pid(sleeper), &descriptors);
    KeyMap seen = {};
    for (size_t index = 0; index < descriptors.count; index++) {
        const Held held = {id, descriptors.items[index]};
        const DescriptorLink link = descriptor_link(files, held.pid, held.descriptor);
        const Key key = {span_hash(span_of(link.text))};
        if (span_starts_with(span_of(link.text), prefix) && key_map_get(&seen, key) == NULL &&
            descriptor_allows(files, held, writes)) {
            key_map_put(&seen, key, candidates);
            ARRAY_PUSH(candidates, (Awaited){held.descriptor, !writes, writes});
        }
    }
    key_map_free(&seen, NULL);
    free(descriptors.items);
}

static void infer_poll(const Sleeper *sleeper, const char *function)
{
    AwaitedList awaited = {};
    if (symbol_matches("ep_* *epoll*", function)) {
        awaited_by_any_epoll(sleeper->reader->files, sleeper_pid(sleeper), &awaited);
    } else {
        list_candidates(sleeper, "socket:", false, &awaited);
        list_candidates(sleeper, "pipe:", false, &awaited);
    }
    wait_on_any(sleeper, &awaited);
    free(awaited.items);
}

// It leaves the wait as it is where several fit.
static void infer_descriptor(const Sleeper *sleeper, Activity kind, const char *function)
{
    AwaitedList awaited = {};
    const bool writes = symbol_matches("*write* *send* *wait_memory *connect *for_peer", function);
    list_candidates(sleeper, kind == ON_PIPE ? "pipe:" : "socket:", writes, &awaited);
    if (awaited.count == 1) {
        wait_on_descriptor(sleeper, awaited.items[0]);
    } else if (awaited.count > 1 && kind == ON_SOCKET) {
        Wait guess = {};
        wait_on_any(&(Sleeper){sleeper->reader, sleeper->thread, &guess, sleeper->wants_holders},
                    &awaited);
        *sleeper->wait = guess.kind == ON_SOCKET ? guess : *sleeper->wait;
    }
    free(awaited.items);
}

static bool is_forbidden(const Sleeper *sleeper)
{
    Span target;
    return !kernel_read_link(sleeper->reader->files, &target, "proc/%d/ns/net",
                             sleeper->thread->task.tid) &&
           (errno == EACCES || errno == EPERM);
}

static void follow_cause(const Sleeper *sleeper, const KernelPlace *place)
{
    const Cause *cause = place->cause;
    if (cause->reason == reason_poll) {
        infer_poll(sleeper, place->function);
        sleeper->wait->is_inferred = true;
    } else if (cause->activity == ON_PIPE || cause->activity == ON_SOCKET) {
        infer_descriptor(sleeper, cause->activity, place->function);
        sleeper->wait->is_inferred = true;
    } else if (cause->activity == ON_FILE_LOCK) {
        wait_on_file_lock(sleeper, -1);
    } else if (cause->activity == ON_CHILD) {
        wait_describe(sleeper->wait, ON_CHILD, "%s", "");
        wait_on_children(sleeper);
    } else if (strcmp(cause->reason, "signal") == 0) {
        wait_on_signal(sleeper);
    } else if (strcmp(cause->reason, "futex") == 0) {
        wait_on_futex(sleeper);
    }
}

void wait_without_arguments(const Sleeper *sleeper, const KernelPlace *place)
{
    if (sleeper->thread->is_call_hidden && is_forbidden(sleeper)) {
        sleeper->reader->hidden |= HIDDEN_PROCESS;
        wait_describe(sleeper->wait, ON_OTHER, WAIT_IS_FORBIDDEN);
        return;
    }
    sleeper->reader->hidden |= sleeper->thread->is_call_hidden ? HIDDEN_CALL : 0;
    KernelPlace meant = *place;
    // TCP's reads sleep there, but so do a terminal's.
    if (place->cause == NULL && strcmp(place->function, "wait_woken") == 0) {
        AwaitedList sockets = {};
        list_candidates(sleeper, "socket:", false, &sockets);
        meant.cause = cause_in_kernel(sockets.count > 0 ? "sk_wait_data" : "n_tty_read");
        free(sockets.items);
    }
    wait_in_kernel(sleeper, &meant, "");
    if (meant.cause != NULL) {
        follow_cause(sleeper, &meant);
    }
}
