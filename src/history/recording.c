#include "history/recording.h"

#include "base/clock.h"
#include "history/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A file or a pipe uses only `descriptor` and `name`. For an archive those are of the one volume
// that is open.
typedef struct Recording {
    Store store;
    int descriptor;
    bool owns_descriptor;
    char *name;

    int directory;
    char *directory_path;
    ArchiveFiles files; // it only grows, so that places stay valid
    size_t open_volume;
    bool hides_future;
} Recording;

static int descriptor_for(Recording *recording, size_t volume)
{
    if (recording->directory < 0 ||
        (volume == recording->open_volume && recording->descriptor >= 0)) {
        return recording->descriptor;
    }
    if (recording->descriptor >= 0) {
        close(recording->descriptor);
    }
    const char *name = recording->files.items[volume].name;
    free(recording->name);
    recording->name = format_string("%s/%s", recording->directory_path, name);
    recording->open_volume = volume;
    recording->descriptor =
        openat(recording->directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return recording->descriptor;
}

static ssize_t read_file(Store *store, Place place, char *bytes, size_t count)
{
    const int descriptor = descriptor_for((Recording *)store, place.volume);
    return descriptor < 0 ? -1 : pread(descriptor, bytes, count, (off_t)place.offset);
}

// It asks first, because O_NONBLOCK would reach every process that shares the pipe.
static ssize_t read_pipe(Store *store, Place, char *bytes, size_t count)
{
    if (poll(&(struct pollfd){store->pipe_descriptor, POLLIN}, 1, 0) <= 0) {
        errno = EAGAIN;
        return -1;
    }
    return read(store->pipe_descriptor, bytes, count);
}

static Volume describe(Store *store, size_t volume)
{
    Recording *recording = (Recording *)store;
    struct stat status;
    const bool is_file =
        fstat(descriptor_for(recording, volume), &status) == 0 && S_ISREG(status.st_mode);
    return (Volume){recording->name, {0, is_file ? (uint64_t)status.st_size : 0}};
}

static void close_recording(Store *store)
{
    Recording *recording = (Recording *)store;
    if (recording->owns_descriptor && recording->descriptor >= 0) {
        close(recording->descriptor);
    }
    if (recording->directory >= 0) {
        close(recording->directory);
    }
    free(recording->name);
    free(recording->directory_path);
    free(recording->files.items);
    free(recording);
}

static bool is_hidden(const Recording *recording, const ArchiveFile *file)
{
    return recording->hides_future && file->day > archive_day(clock_wall_nanoseconds());
}

static void add_new_files(Store *store)
{
    Recording *recording = (Recording *)store;
    ArchiveFiles *known = &recording->files;
    ArchiveFiles listed = {};
    archive_list(recording->directory, &listed);
    for (size_t index = 0; index < listed.count && !is_hidden(recording, &listed.items[index]);
         index++) {
        if (known->count == 0 ||
            archive_file_compare(&known->items[known->count - 1], &listed.items[index]) < 0) {
            ARRAY_PUSH(known, listed.items[index]);
        }
    }
    free(listed.items);
    store->volume_count = known->count;
}

void recording_hide_future(Store *store)
{
    Recording *recording = (Recording *)store;
    ArchiveFiles *files = &recording->files;
    recording->hides_future = true;
    while (files->count > 1 && is_hidden(recording, &files->items[files->count - 1])) {
        store->volume_count = --files->count;
    }
}

static size_t first_file_for(Store *store, int64_t wall_nanoseconds)
{
    const ArchiveFiles *files = &((Recording *)store)->files;
    size_t index = 0;
    while (index < files->count && files->items[index].day < archive_day(wall_nanoseconds)) {
        index++;
    }
    return index;
}

Store *recording_of_descriptor(int descriptor, const char *name)
{
    Recording *recording = NEW(Recording);
    *recording = (Recording){
        .store = {read_file, describe, close_recording, .volume_count = 1},
        .descriptor = descriptor,
        .name = copy_string(name),
        .directory = -1,
    };
    return &recording->store;
}

static bool become_archive(Recording *recording, const char *path, Error *error)
{
    recording->directory = recording->descriptor;
    recording->descriptor = -1;
    recording->owns_descriptor = true;
    recording->directory_path = copy_string(path);
    recording->store.refresh = add_new_files;
    recording->store.first_volume_for = first_file_for;
    add_new_files(&recording->store);
    return recording->files.count > 0 ||
           fail(error, "%s holds no recording with a name like usetop-2027-01-01.rec", path);
}

Store *recording_open(const char *path, Error *error)
{
    const bool is_standard_input = strcmp(path, "-") == 0;
    const char *name = is_standard_input ? "standard input" : path;
    const int descriptor =
        is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        fail(error, "cannot read %s: %m", name);
        return NULL;
    }
    Store *store = recording_of_descriptor(descriptor, name);
    ((Recording *)store)->owns_descriptor = !is_standard_input;
    bool is_usable = true;
    if (S_ISDIR(status.st_mode)) {
        is_usable = become_archive((Recording *)store, path, error);
    } else if (!S_ISREG(status.st_mode)) {
        store->read = read_pipe;
        store->is_pipe = true;
        store->pipe_descriptor = descriptor;
        is_usable = !isatty(descriptor) || fail(error, "%s is a terminal, not a recording", name);
    }
    if (!is_usable) {
        close_recording(store);
        return NULL;
    }
    return store;
}
