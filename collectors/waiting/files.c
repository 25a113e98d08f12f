// Waits on one descriptor or path: pipes, files and terminals.
#include "collectors/reading/descriptor_listing.h"
#include "collectors/waiting/memory.h"
#include "collectors/waiting/reader.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

void pipe_peers(WaitReader *reader, const char *link, bool writes, HeldList *peers)
{
    HeldList all = {};
    holders_of(reader, link, &all);
    for (size_t index = 0; index < all.count; index++) {
        if (descriptor_allows(reader->files, all.items[index], !writes)) {
            ARRAY_PUSH(peers, all.items[index]);
        }
    }
    free(all.items);
}

static void wait_on_pipe(const Sleeper *sleeper, const char *link, bool writes)
{
    Wait *wait = sleeper->wait;
    wait_describe(wait, ON_PIPE, "%s (%s)", link, writes ? "full" : "empty");
    wait->is_writing = writes;
    if (sleeper->wants_holders) {
        HeldList peers = {};
        pipe_peers(sleeper->reader, link, writes, &peers);
        wait_take_holders(sleeper, &peers);
    }
}

// "vda1", or for a filesystem without a block device what serves it. Release with free().
static char *look_up_device(const Sleeper *sleeper, dev_t device)
{
    KernelFiles *files = sleeper->reader->files;
    Span target;
    if (kernel_read_link(files, &target, "sys/dev/block/%u:%u", major(device), minor(device))) {
        return copy_string(basename(target.bytes));
    }
    Mounts mounts = {};
    mounts_read_of_process(&mounts, files, sleeper->thread->task.tid);
    char *name = NULL;
    for (size_t index = 0; name == NULL && index < mounts.list.count; index++) {
        const Mount *mount = &mounts.list.items[index];
        name = mount->device == device ? mount_called(mount) : NULL;
    }
    mounts_free(&mounts);
    return name != NULL ? name : copy_string("");
}

static const char *device_name(const Sleeper *sleeper, dev_t device)
{
    char *name = key_map_get(&sleeper->reader->devices, (Key){device});
    if (name == NULL) {
        name = look_up_device(sleeper, device);
        key_map_put(&sleeper->reader->devices, (Key){device}, name);
    }
    return name;
}

// `device` is 0 where the path says it all.
static void wait_on_file(const Sleeper *sleeper, const KernelPlace *place, const char *path,
                         dev_t device)
{
    const char *name = device != 0 ? device_name(sleeper, device) : "";
    char file[sizeof sleeper->wait->object];
    snprintf(file, sizeof file, "%.180s%s%.60s", path, name[0] != '\0' ? " on " : "", name);
    sleeper->wait->device = device;
    wait_in_kernel(sleeper, place, file);
}

static void wait_on_open_file(const Sleeper *sleeper, const struct statx *status, const char *path)
{
    const KernelPlace place = kernel_place_of(sleeper->reader->files, sleeper->thread->task);
    wait_on_file(sleeper, &place, path,
                 S_ISBLK(status->stx_mode) ? 0
                                           : makedev(status->stx_dev_major, status->stx_dev_minor));
}

// Release with free().
static char *absolute_path(const Sleeper *sleeper, int folder, const char *path)
{
    KernelFiles *files = sleeper->reader->files;
    const pid_t tid = sleeper->thread->task.tid;
    Span base;
    const bool has_base =
        path[0] != '/' &&
        (folder == AT_FDCWD ? kernel_read_link(files, &base, "proc/%d/cwd", tid)
                            : kernel_read_link(files, &base, "proc/%d/fd/%d", tid, folder));
    return has_base ? format_string("%s/%s", base.length > 1 ? base.bytes : "", path)
                    : copy_string(path);
}

// 0 unless a server or a daemon answers for the path.
static dev_t remote_device_at(const Sleeper *sleeper, const char *path)
{
    WaitReader *reader = sleeper->reader;
    const Mount *mount = remote_mount_at(
        mounts_of_process(&reader->mounts, reader->files, sleeper->thread->task), path);
    return mount != NULL ? mount->device : 0;
}

void wait_on_path(const Sleeper *sleeper, int folder, uint64_t address)
{
    char path[sizeof sleeper->wait->object] = "";
    const size_t length =
        memory_read(sleeper->reader, sleeper->thread->task, address, path, sizeof path - 1);
    const KernelPlace place = kernel_place_of(sleeper->reader->files, sleeper->thread->task);
    if (place.cause != NULL && symbol_matches("fifo_open wait_for_partner", place.function)) {
        wait_describe(sleeper->wait, ON_PIPE, "%s (nobody has opened the other end)", path);
        return;
    }
    char *whole = absolute_path(sleeper, folder, path);
    const dev_t device =
        length > 0 && sleeper->thread->letter == 'D' ? remote_device_at(sleeper, whole) : 0;
    sleeper->wait->is_device_inferred = true;
    wait_on_file(sleeper, &place, device != 0 ? whole : path, device);
    free(whole);
}

static void wait_on_socket_descriptor(const Sleeper *sleeper, Awaited awaited, uint64_t inode)
{
    const SocketFacts *socket =
        socket_find(sleeper->reader, sleeper->thread->task.tid, awaited.descriptor, inode);
    if (socket == NULL) {
        const bool accepts = sleeper->thread->call == CALL_ACCEPTS;
        wait_describe(sleeper->wait, accepts ? ON_IDLE : ON_SOCKET, "%s", accepts ? "accept" : "");
        sleeper->wait->lacks_object = !accepts;
    } else if (sleeper->thread->call == CALL_CONNECTS) {
        wait_on_connect(sleeper, socket);
    } else {
        wait_on_socket(sleeper, socket, awaited.writes);
    }
}

void wait_on_descriptor(const Sleeper *sleeper, Awaited awaited)
{
    KernelFiles *files = sleeper->reader->files;
    const pid_t tid = sleeper->thread->task.tid;
    const DescriptorLink link = descriptor_link(files, tid, awaited.descriptor);
    const uint64_t socket_inode = socket_inode_in(span_of(link.text));
    Span anonymous = span_of(link.text);
    struct statx status = {};
    if (link.text[0] == '\0') {
        sleeper->wait->kind = ON_OTHER;
        sleeper->wait->was_missed = true;
    } else if (socket_inode != 0) {
        wait_on_socket_descriptor(sleeper, awaited, socket_inode);
    } else if (span_take_prefix(&anonymous, "anon_inode:")) {
        wait_describe(sleeper->wait, span_equals(anonymous, "[timerfd]") ? ON_SLEEP : ON_IDLE, "%s",
                      anonymous.bytes);
    } else if (descriptor_status(files, tid, awaited.descriptor, &status) &&
               S_ISFIFO(status.stx_mode)) {
        wait_on_pipe(sleeper, link.text, awaited.writes);
    } else if (S_ISCHR(status.stx_mode)) {
        wait_describe(sleeper->wait, awaited.writes ? ON_OTHER : ON_IDLE, "%s", link.text);
        sleeper->wait->has_terminal = true;
    } else {
        wait_on_open_file(sleeper, &status, link.text);
    }
}
