#include "history/archive_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_directory(const char *path, Error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0 && (mkdir(path, 0700) != 0 || lstat(path, &status) != 0)) {
        fail(error, "cannot make the directory %s: %m", path);
        return -1;
    }
    // Administrators link log directories to other disks. Anybody else's link is a trap.
    const bool follows =
        S_ISLNK(status.st_mode) && (status.st_uid == 0 || status.st_uid == geteuid());
    if (S_ISLNK(status.st_mode) && !follows) {
        fail(error, "cannot record to %s: it is another user's symbolic link", path);
        return -1;
    }
    const int directory =
        open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
    if (directory < 0) {
        fail(error, "cannot record to %s: %m", path);
    }
    return directory;
}

bool archive_writer_open(ArchiveWriter *writer, const char *path, RetentionLimits limits,
                         Listener listener, Error *error)
{
    const int directory = open_directory(path, error);
    if (directory < 0) {
        return false;
    }
    if (flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(directory);
        return fail(error, "cannot record to %s: another usetop is recording there", path);
    }
    *writer = (ArchiveWriter){{limits, directory, path, listener}};
    return true;
}

void archive_writer_close(ArchiveWriter *writer)
{
    close(writer->retention.directory);
}

// A file that has got a second name is part of a backup, which must stay as it is.
bool archive_writer_keeps_file(const ArchiveWriter *writer, const RecordingFile *file, int64_t day)
{
    return day == writer->day && file->bytes < writer->most_file_bytes &&
           recording_file_is_intact(file) && !recording_file_is_linked(file);
}

static bool is_empty(int directory, const ArchiveFile *file)
{
    struct stat status;
    return fstatat(directory, file->name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_size == 0;
}

// They take room that no limit covers, which somebody should know.
static void tell_of_foreign_files(const Retention *retention, const ArchiveFiles *files,
                                  const OwnFiles *own_files)
{
    const ArchiveFile *first = NULL;
    size_t count = 0;
    for (size_t index = files->count; index-- > 0;) {
        const ArchiveFile *file = &files->items[index];
        if (own_files_find(own_files, file) == NULL && !is_empty(retention->directory, file)) {
            first = file;
            count++;
        }
    }
    if (count == 1) {
        listener_tell(retention->listener, "%s/%s was not recorded there, and is left alone",
                      retention->path, first->name);
    } else if (count > 1) {
        listener_tell(retention->listener,
                      "%s/%s and %zu more were not recorded there, and are left alone",
                      retention->path, first->name, count - 1);
    }
}

// Its part is 0 if the day has no file.
static ArchiveFile last_of_day(const ArchiveFiles *files, int64_t day)
{
    ArchiveFile last = {day};
    for (size_t index = 0; index < files->count; index++) {
        last = files->items[index].day == day ? files->items[index] : last;
    }
    return last;
}

// A file is as old as its label, so only a recent one is added to: the latest, or the one that the
// clock has left and come back to.
static bool has_room(const ArchiveWriter *writer, const OwnFiles *own_files,
                     const OwnFile *own_file)
{
    return own_file != NULL && own_file->label.serial != 0 && !own_file->is_linked &&
           own_file->label.serial + 1 >= own_files_latest(own_files)->label.serial &&
           own_file->bytes < writer->most_file_bytes;
}

static bool open_named(const Retention *retention, const ArchiveFile *name, RecordingFile *file,
                       Error *error)
{
    char *shown = format_string("%s/%s", retention->path, name->name);
    const bool is_open = recording_file_open(file, retention->directory, name->name, shown, error);
    free(shown);
    return is_open;
}

// Whatever stands in the way stays as it is, and recording goes on in the next part.
static bool open_last_or_next(const ArchiveWriter *writer, const OwnFiles *own_files,
                              ArchiveFile *name, RecordingFile *file, Error *error)
{
    const Retention *retention = &writer->retention;
    const bool may_serve =
        name->part > 0 && (is_empty(retention->directory, name) ||
                           has_room(writer, own_files, own_files_find(own_files, name)));
    if (may_serve && open_named(retention, name, file, error)) {
        return true;
    }
    *name = archive_file(name->day, name->part + 1);
    return open_named(retention, name, file, error);
}

static void take_label(ArchiveWriter *writer, Label label)
{
    // Giving up a file a day is the archive's own pace, whoever fills the disk.
    if (writer->label.serial != 0 && label.day_count > writer->label.day_count) {
        writer->retention.owed_bytes = 0;
    }
    writer->label = label;
    retention_prune(&writer->retention, label);
}

bool archive_writer_open_file(ArchiveWriter *writer, int64_t day, bool clock_was_set,
                              RecordingFile *file, GroupHeader *group_header, Error *error)
{
    const Retention *retention = &writer->retention;
    ArchiveFiles files = {};
    if (!archive_list(retention->directory, &files)) {
        fail(error, "cannot list %s: %m", retention->path);
        free(files.items);
        return false;
    }
    OwnFiles own_files = own_files_of(retention->directory);
    if (!writer->has_told_of_foreign_files) {
        tell_of_foreign_files(retention, &files, &own_files);
        writer->has_told_of_foreign_files = true;
    }
    writer->day = day;
    writer->most_file_bytes = retention_file_bytes(retention, &own_files);
    ArchiveFile name = last_of_day(&files, day);
    const bool is_open = open_last_or_next(writer, &own_files, &name, file, error);
    const OwnFile *resumed = own_files_find(&own_files, &name);
    if (is_open && resumed != NULL) {
        take_label(writer, resumed->label);
        *group_header = recording_file_group_header(file);
    } else if (is_open) {
        take_label(writer, own_files_next_label(&own_files, day, clock_was_set));
        *group_header = label_group_header(writer->label, retention->directory, &name);
    }
    free(files.items);
    free(own_files.items);
    return is_open;
}

bool archive_writer_make_room(ArchiveWriter *writer, RecordingFile *file, uint64_t needed_bytes)
{
    const uint64_t freed_bytes =
        retention_make_room(&writer->retention, writer->label, writer->day, needed_bytes);
    if (freed_bytes > 0) {
        recording_file_reserve(file, freed_bytes); // before somebody else takes it
    }
    return freed_bytes > 0;
}
