// Nothing leads from a pipe or socket to its holders, so all of /proc/*/fd is read into an index.
// What the index says is checked each time, and it is read again only as its pace allows.
#include "collectors/waiting/descriptors.h"

#include "collectors/reading/descriptor_listing.h"
#include "collectors/waiting/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Of CPU time, for one reading of the index. The youngest processes come first.
static const int64_t index_budget_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;

typedef struct DescriptorPath {
    char text[48];
} DescriptorPath;

static DescriptorPath path_of(pid_t id, int descriptor)
{
    DescriptorPath path;
    snprintf(path.text, sizeof path.text, "proc/%d/fd/%d", id, descriptor);
    return path;
}

static pid_t id_of(Held held)
{
    return held.living_id != 0 ? held.living_id : held.pid;
}

static DescriptorLink link_at(int directory, const char *name)
{
    DescriptorLink link;
    const ssize_t length = readlinkat(directory, name, link.text, sizeof link.text - 1);
    link.text[length > 0 ? length : 0] = '\0';
    return link;
}

DescriptorLink descriptor_link(KernelFiles *files, pid_t id, int descriptor)
{
    return link_at(kernel_root(files), path_of(id, descriptor).text);
}

DescriptorLink socket_link(uint64_t inode)
{
    DescriptorLink link;
    snprintf(link.text, sizeof link.text, "socket:[%" PRIu64 "]", inode);
    return link;
}

bool descriptor_status(KernelFiles *files, pid_t id, int descriptor, struct statx *status)
{
    return statx(kernel_root(files), path_of(id, descriptor).text, AT_STATX_DONT_SYNC,
                 STATX_TYPE | STATX_INO, status) == 0;
}

bool descriptor_allows(KernelFiles *files, Held held, bool writing)
{
    return descriptor_has_mode(kernel_root(files), path_of(id_of(held), held.descriptor).text,
                               writing ? S_IWUSR : S_IRUSR);
}

bool descriptor_facts(KernelFiles *files, Held held, Span *fdinfo)
{
    return kernel_read(files, fdinfo, "proc/%d/fdinfo/%d", id_of(held), held.descriptor);
}

pid_t descriptors_of(KernelFiles *files, pid_t pid, PidList *descriptors)
{
    const pid_t id = process_living_id(pid);
    directory_ids_list(kernel_open_directory(files, "proc/%d/fd", id), descriptors);
    return id;
}

void descriptor_index_free(DescriptorIndex *index)
{
    key_map_free(&index->by_link, array_free);
}

// Returns whether it saw any. If it is forbidden to look, errno says so.
static bool index_under(DescriptorIndex *index, KernelFiles *files, pid_t pid, pid_t id)
{
    DIR *listing = kernel_open_directory(files, "proc/%d/fd", id);
    if (listing == NULL) {
        return false;
    }
    bool has_any = false;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const DescriptorLink link = link_at(dirfd(listing), entry->d_name);
        if (link.text[0] == '\0') {
            continue;
        }
        const Key key = {span_hash(span_of(link.text))};
        HeldList *holders = key_map_get_or_add(&index->by_link, key, sizeof *holders);
        ARRAY_PUSH(holders, (Held){pid, (int)strtol(entry->d_name, NULL, 10), id});
        has_any = true;
    }
    closedir(listing);
    errno = 0;
    return has_any;
}

// The folder of a main thread that has exited is empty, and on most kernels it is root's.
static void index_process(DescriptorIndex *index, KernelFiles *files, pid_t pid)
{
    if (index_under(index, files, pid, pid)) {
        return;
    }
    const bool is_forbidden = errno == EACCES || errno == EPERM;
    const pid_t id = process_living_id(pid);
    if (id == pid || !index_under(index, files, pid, id)) {
        index->has_gaps |= is_forbidden;
    }
}

static bool refresh_index(WaitReader *reader)
{
    DescriptorIndex *index = &reader->descriptors;
    if (!pace_begin(&index->pace)) {
        return false;
    }
    descriptor_index_free(index);
    PidList pids = {};
    directory_ids_list(kernel_open_directory(reader->files, "proc"), &pids);
    const int64_t deadline = index->pace.began_cpu_nanoseconds + index_budget_nanoseconds;
    const pid_t own_pid = getpid();
    while (pids.count > 0 && clock_thread_cpu_nanoseconds() < deadline) {
        const pid_t pid = pids.items[--pids.count];
        if (pid != own_pid) {
            index_process(index, reader->files, pid);
        }
    }
    index->has_gaps |= pids.count > 0;
    free(pids.items);
    pace_end(&index->pace, reader->effort.rest_per_cost);
    return true;
}

// False unless the index knows some, and all of them still hold it.
static bool add_indexed(WaitReader *reader, const char *link, HeldList *holders)
{
    const HeldList *known =
        key_map_get(&reader->descriptors.by_link, (Key){span_hash(span_of(link))});
    bool is_whole = known != NULL;
    for (size_t index = 0; known != NULL && index < known->count; index++) {
        const Held held = known->items[index];
        if (strcmp(descriptor_link(reader->files, id_of(held), held.descriptor).text, link) == 0) {
            ARRAY_PUSH(holders, held);
        } else {
            is_whole = false;
        }
    }
    return is_whole;
}

void holders_of(WaitReader *reader, const char *link, HeldList *holders)
{
    const size_t before = holders->count;
    const bool is_stale =
        pace_age_nanoseconds(&reader->descriptors.pace) > reader->effort.stale_nanoseconds;
    if ((!add_indexed(reader, link, holders) || is_stale) && refresh_index(reader)) {
        holders->count = before;
        add_indexed(reader, link, holders);
    }
}

void holders_in(KernelFiles *files, pid_t pid, const char *link, HeldList *holders)
{
    PidList descriptors = {};
    const pid_t id = descriptors_of(files, pid, &descriptors);
    for (size_t index = 0; index < descriptors.count; index++) {
        if (strcmp(descriptor_link(files, id, descriptors.items[index]).text, link) == 0) {
            ARRAY_PUSH(holders, (Held){pid, descriptors.items[index], id});
        }
    }
    free(descriptors.items);
}

void note_missing_holder(WaitReader *reader)
{
    reader->hidden |= reader->descriptors.has_gaps ? HIDDEN_HOLDER : 0;
}
