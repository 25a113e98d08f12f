#include "history/recorder.h"

#include "history/archive_writer.h"
#include "history/codec/encoder.h"
#include "history/recognition.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum RecorderTarget {
    TARGET_NONE,
    TARGET_STANDARD_OUTPUT,
    TARGET_FILE,
    TARGET_ARCHIVE
} RecorderTarget;

struct Recorder {
    RecorderSettings settings;
    char *path; // without slashes at its end
    RecorderTarget target;
    RecordingFile file;
    ArchiveWriter archive;
    Syncer *output_syncer; // where standard output is a file

    Encoder *encoder;
    Span unwritten; // the encoder's latest frames, while they wait for room
    Moment last_written;
    bool has_written;
    bool has_told_of_sync;
};

// A disk that fails does so at every sync, so once for each file is enough.
static void tell_of_sync(Recorder *recorder, int error_number)
{
    if (error_number != 0 && !recorder->has_told_of_sync) {
        listener_tell(recorder->settings.listener,
                      "cannot sync %s: %s; samples may not have reached the disk", recorder->path,
                      strerror(error_number));
        recorder->has_told_of_sync = true;
    }
}

static void close_file(Recorder *recorder)
{
    tell_of_sync(recorder, recording_file_close(&recorder->file));
    recorder->has_told_of_sync = false;
}

static void start_file(Recorder *recorder, const GroupHeader *group_header)
{
    encoder_start_file(recorder->encoder, group_header);
    recorder->unwritten = (Span){};
}

static bool open_single_file(Recorder *recorder, Error *error)
{
    close_file(recorder);
    if (!recording_file_open(&recorder->file, AT_FDCWD, recorder->path, recorder->path, error)) {
        return false;
    }
    const GroupHeader last_group = recording_file_group_header(&recorder->file);
    start_file(recorder, &last_group);
    return true;
}

static bool open_standard_output(Recorder *recorder, Error *error)
{
    if (isatty(STDOUT_FILENO)) {
        return fail(error, "a recording is not for a terminal; give a file, or use a pipe");
    }
    const char *reason = objection_to_standard_output();
    if (reason != NULL) {
        return fail(error, "cannot record to standard output: %s", reason);
    }
    (void)make_private_if_new(STDOUT_FILENO); // Failing that, the file is the caller's choice.
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode)) {
        lseek(STDOUT_FILENO, 0, SEEK_END); // After 1<>FILE it stands at the start.
        recorder->output_syncer = syncer_start(STDOUT_FILENO, -1);
    }
    return true;
}

static bool open_archive(Recorder *recorder, Error *error)
{
    char *path = recorder->path;
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--) {
        path[length - 1] = '\0';
    }
    return archive_writer_open(&recorder->archive, path, recorder->settings.keep,
                               recorder->settings.listener, error);
}

bool is_archive_path(const char *path)
{
    struct stat status;
    return span_ends_with(span_of(path), "/") ||
           (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static RecorderTarget open_target(Recorder *recorder, Error *error)
{
    if (strcmp(recorder->path, "-") == 0) {
        return open_standard_output(recorder, error) ? TARGET_STANDARD_OUTPUT : TARGET_NONE;
    }
    if (is_archive_path(recorder->path)) {
        return open_archive(recorder, error) ? TARGET_ARCHIVE : TARGET_NONE;
    }
    return open_single_file(recorder, error) ? TARGET_FILE : TARGET_NONE;
}

Recorder *recorder_open(const RecorderSettings *settings, Error *error)
{
    Recorder *recorder = NEW(Recorder);
    recorder->settings = *settings;
    recorder->path = copy_string(settings->path);
    recorder->encoder =
        encoder_new((EncoderSettings){settings->omits_arguments, .favors_size = true});
    recorder->target = open_target(recorder, error);
    if (recorder->target == TARGET_NONE) {
        recorder_close(recorder);
        return NULL;
    }
    return recorder;
}

void recorder_close(Recorder *recorder)
{
    if (recorder->output_syncer != NULL) {
        tell_of_sync(recorder, syncer_stop(recorder->output_syncer));
    }
    close_file(recorder);
    if (recorder->target == TARGET_ARCHIVE) {
        archive_writer_close(&recorder->archive);
    }
    encoder_free(recorder->encoder);
    free(recorder->path);
    free(recorder);
}

static bool prepare_archive(Recorder *recorder, const Moment *moment, Error *error)
{
    const int64_t day = archive_day(moment->wall_nanoseconds);
    if (archive_writer_keeps_file(&recorder->archive, &recorder->file, day)) {
        return true;
    }
    close_file(recorder);
    const bool was_set = recorder->has_written && clock_was_set(&recorder->last_written, moment);
    GroupHeader group_header;
    if (!archive_writer_open_file(&recorder->archive, day, was_set, &recorder->file, &group_header,
                                  error)) {
        return false;
    }
    start_file(recorder, &group_header);
    return true;
}

// People free a full disk by deleting or emptying files, also the one that is being written.
static bool prepare_file(Recorder *recorder, const Moment *moment, Error *error)
{
    return recorder->target == TARGET_ARCHIVE
               ? prepare_archive(recorder, moment, error)
               : recording_file_is_intact(&recorder->file) || open_single_file(recorder, error);
}

// After a failure errno is the cause, or 0.
static bool write_to_file(Recorder *recorder, const Snapshot *snapshot, Error *error)
{
    if (!prepare_file(recorder, snapshot_moment(snapshot), error)) {
        return false;
    }
    if (recorder->unwritten.length == 0) {
        recorder->unwritten = encoder_encode(recorder->encoder, snapshot);
    }
    if (!recording_file_append(&recorder->file, recorder->unwritten, error)) {
        return false;
    }
    retention_note_write(&recorder->archive.retention, recorder->unwritten.length);
    tell_of_sync(recorder, recorder->file.sync_error_number);
    recorder->unwritten = (Span){};
    recorder->last_written = *snapshot_moment(snapshot);
    recorder->has_written = true;
    return true;
}

static bool write_to_standard_output(Recorder *recorder, const Snapshot *snapshot, Error *error)
{
    if (!span_write(encoder_encode(recorder->encoder, snapshot), STDOUT_FILENO)) {
        return errno == EPIPE ? fail(error, "%s", "")
                              : fail(error, "cannot write to standard output: %m");
    }
    if (recorder->output_syncer != NULL) {
        tell_of_sync(recorder, syncer_note_write(recorder->output_syncer));
    }
    return true;
}

RecorderResult recorder_write(Recorder *recorder, const Snapshot *snapshot, Error *error)
{
    if (recorder->target == TARGET_STANDARD_OUTPUT) {
        return write_to_standard_output(recorder, snapshot, error) ? RECORDER_WRITTEN
                                                                   : RECORDER_FAILED;
    }
    while (!write_to_file(recorder, snapshot, error)) {
        if (errno != ENOSPC && errno != EDQUOT) {
            return RECORDER_FAILED;
        }
        if (recorder->target != TARGET_ARCHIVE ||
            !archive_writer_make_room(&recorder->archive, &recorder->file,
                                      recorder->unwritten.length)) {
            return RECORDER_NO_ROOM;
        }
    }
    return RECORDER_WRITTEN;
}
