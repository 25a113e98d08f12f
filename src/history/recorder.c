#include "history/recorder.h"

#include "base/clock.h"
#include "history/archive.h"
#include "history/codec/encoder.h"
#include "history/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    // An archive gives up whole files, so each is a modest part of it.
    FILES_PER_SIZE_LIMIT = 8,
    // A machine can boot with any date, until the network has told it the time.
    CLOCK_SETTLES_SECONDS = 600,
};

struct Recorder {
    RecorderSettings settings;
    char *path; // without slashes at its end
    Encoder *encoder;
    RecordingFile file; // closed for standard output
    int directory;      // -1 unless it is an archive
    int64_t day;
    Moment anchor; // the first moment of this boot with a settled clock
    bool has_anchor;
};

static bool open_file(Recorder *recorder, int directory, const char *name, const char *shown,
                      Error *error)
{
    recording_file_close(&recorder->file);
    if (!recording_file_open(&recorder->file, directory, name, shown, error)) {
        return false;
    }
    const Signpost last_group = recording_file_signpost(&recorder->file);
    encoder_start_file(recorder->encoder, &last_group);
    return true;
}

static bool open_archive(Recorder *recorder, Error *error)
{
    const char *path = recorder->path;
    struct stat status;
    if (lstat(path, &status) != 0 && (mkdir(path, 0700) != 0 || lstat(path, &status) != 0)) {
        return fail(error, "cannot make the directory %s: %m", path);
    }
    // Administrators link log directories to other disks. Anybody else's link is a trap.
    const bool follows =
        S_ISLNK(status.st_mode) && (status.st_uid == 0 || status.st_uid == geteuid());
    if (S_ISLNK(status.st_mode) && !follows) {
        return fail(error, "cannot record to %s: it is another user's symbolic link", path);
    }
    recorder->directory =
        open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
    if (recorder->directory < 0) {
        return fail(error, "cannot record to %s: %m", path);
    }
    if (flock(recorder->directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return fail(error, "cannot record to %s: another usetop is recording there", path);
    }
    return true;
}

bool is_archive_path(const char *path)
{
    struct stat status;
    return span_ends_with(span_of(path), "/") ||
           (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool open_target(Recorder *recorder, Error *error)
{
    char *path = recorder->path;
    if (strcmp(path, "-") == 0) {
        (void)make_private_if_new(STDOUT_FILENO); // Failing that, the file is the caller's choice.
        return !isatty(STDOUT_FILENO) ||
               fail(error, "a recording is not for a terminal; give a file, or use a pipe");
    }
    if (!is_archive_path(path)) {
        return open_file(recorder, AT_FDCWD, path, path, error);
    }
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--) {
        path[length - 1] = '\0';
    }
    return open_archive(recorder, error);
}

Recorder *recorder_open(const RecorderSettings *settings, Error *error)
{
    Recorder *recorder = NEW(Recorder);
    recorder->settings = *settings;
    recorder->path = copy_string(settings->path);
    recorder->encoder = encoder_new(settings->omits_arguments);
    recorder->directory = -1;
    if (!open_target(recorder, error)) {
        recorder_close(recorder);
        return NULL;
    }
    return recorder;
}

void recorder_close(Recorder *recorder)
{
    recording_file_close(&recorder->file);
    if (recorder->directory >= 0) {
        close(recorder->directory);
    }
    encoder_free(recorder->encoder);
    free(recorder->path);
    free(recorder);
}

static uint64_t most_file_bytes(const Recorder *recorder)
{
    return recorder->settings.keep_bytes / FILES_PER_SIZE_LIMIT;
}

// Returns whether this moment became the anchor.
static bool update_anchor(Recorder *recorder, const Moment *moment)
{
    if (recorder->has_anchor && recorder->anchor.boot_id == moment->boot_id) {
        return false;
    }
    recorder->anchor = *moment;
    recorder->has_anchor =
        moment->uptime_nanoseconds >= CLOCK_SETTLES_SECONDS * NANOSECONDS_PER_SECOND;
    return recorder->has_anchor;
}

// Age is measured in time that really passed, so a clock that leaps ahead deletes nothing.
static void prune(const Recorder *recorder, const Moment *moment)
{
    const int64_t passed = moment->uptime_nanoseconds - recorder->anchor.uptime_nanoseconds;
    const int64_t now = MIN(moment->wall_nanoseconds, recorder->anchor.wall_nanoseconds + passed);
    const int64_t oldest = now - nanoseconds_from_seconds(recorder->settings.keep_seconds);
    const Retention retention = {
        .first_day = recorder->has_anchor ? archive_day(oldest) : 0,
        .most_bytes = recorder->settings.keep_bytes - most_file_bytes(recorder),
    };
    archive_prune(recorder->directory, retention);
}

// The day's last file, or the one after it if that is full.
static ArchiveFile choose_file(const Recorder *recorder)
{
    ArchiveFile chosen = archive_file(recorder->day, 1);
    ArchiveFiles files = {};
    archive_list(recorder->directory, &files);
    for (size_t index = 0; index < files.count; index++) {
        chosen = files.items[index].day == recorder->day ? files.items[index] : chosen;
    }
    free(files.items);
    const int file = openat(recorder->directory, chosen.name,
                            O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0) {
        return chosen;
    }
    // After a power cut a file can start with zeros. It stays as it is, and recording goes on.
    const bool has_room =
        starts_as_recording(file) && (uint64_t)lseek(file, 0, SEEK_END) < most_file_bytes(recorder);
    close(file);
    return has_room ? chosen : archive_file(recorder->day, chosen.part + 1);
}

static bool open_file_of_day(Recorder *recorder, int64_t day, Error *error)
{
    recorder->day = day;
    const ArchiveFile file = choose_file(recorder);
    char *shown = format_string("%s/%s", recorder->path, file.name);
    const bool is_open = open_file(recorder, recorder->directory, file.name, shown, error);
    free(shown);
    return is_open;
}

static bool tend_archive(Recorder *recorder, const Moment *moment, Error *error)
{
    const int64_t day = archive_day(moment->wall_nanoseconds);
    const bool needs_file = day != recorder->day || !recording_file_is_intact(&recorder->file) ||
                            recorder->file.bytes >= most_file_bytes(recorder);
    if (needs_file && !open_file_of_day(recorder, day, error)) {
        return false;
    }
    if (update_anchor(recorder, moment) || needs_file) {
        prune(recorder, moment); // The open file is locked, and so is left alone.
    }
    return true;
}

// People free a full disk by deleting or emptying files, also the one that is being written.
static bool prepare_file(Recorder *recorder, const Moment *moment, Error *error)
{
    if (recorder->directory >= 0) {
        return tend_archive(recorder, moment, error);
    }
    return recorder->file.name == NULL || recording_file_is_intact(&recorder->file) ||
           open_file(recorder, AT_FDCWD, recorder->path, recorder->path, error);
}

bool recorder_write(Recorder *recorder, const Snapshot *snapshot, Error *error)
{
    if (!prepare_file(recorder, snapshot_moment(snapshot), error)) {
        return false;
    }
    const Span frames = encoder_encode(recorder->encoder, snapshot);
    if (recorder->file.name != NULL) {
        return recording_file_append(&recorder->file, frames, error);
    }
    if (span_write(frames, STDOUT_FILENO)) {
        return true;
    }
    return errno == EPIPE ? fail(error, "%s", "")
                          : fail(error, "cannot write to standard output: %m");
}
