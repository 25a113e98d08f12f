#include "history/recognition.h"

#include "history/groups.h"
#include "history/recording.h"
#include "history/scanner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

// Standard output is mostly open for writing alone, so it is read by this name.
static const char standard_output_path[] = "/proc/self/fd/1";

// Only regular files are opened, since opening a device or a FIFO can have effects.
static int open_if_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode)) {
        *status = (struct stat){};
        return -1;
    }
    return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

// It looks as far as a replay does.
static bool holds_frame(int descriptor)
{
    Scanner scanner = {recording_of_descriptor(descriptor, ""), .limit = MAX_BYTES_BEFORE_A_FRAME};
    const bool is_found = scanner_next(&scanner, &(Frame){});
    scanner_free(&scanner);
    scanner.store->close(scanner.store);
    return is_found;
}

static bool starts_with_marker(int descriptor)
{
    char start[FRAME_MARKER_BYTES];
    return pread(descriptor, start, sizeof start, 0) == sizeof start &&
           memcmp(start, FRAME_MARKER, sizeof start) == 0;
}

static bool is_locked(int descriptor)
{
    return flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool spares_recordings(const char *path, Error *error)
{
    struct stat status;
    const int file = open_if_regular(path, &status);
    if (file < 0) {
        return status.st_size == 0 ||
               fail(error, "cannot tell whether %s is a recording, and so leave it alone: %m",
                    path);
    }
    // Scripts lock their own output too, so a lock counts only with a recording's name.
    const bool is_recording = status.st_size > 0
                                  ? starts_with_marker(file) || holds_frame(file)
                                  : span_ends_with(span_of(path), ".rec") && is_locked(file);
    close(file);
    return !is_recording || fail(error, "%s is a recording, and no output overwrites one", path);
}

// What `objection` says of standard output, where that is a file that can be read.
static const char *ask_of_standard_output(const char *(*objection)(int descriptor))
{
    const int file = open_if_regular(standard_output_path, &(struct stat){});
    if (file < 0) {
        return NULL;
    }
    const char *reason = objection(file);
    close(file);
    return reason;
}

// A log can be long and is added to again and again, so only its start is looked at.
static const char *objection_to_text(int descriptor)
{
    return starts_with_marker(descriptor) ? "it is a recording" : NULL;
}

bool standard_output_spares_recordings(Error *error)
{
    const char *reason = ask_of_standard_output(objection_to_text);
    return reason == NULL || fail(error, "cannot write to standard output: %s", reason);
}

// A crash can cut even the first header short.
static bool starts_in_this_version(int descriptor, bool *is_newer)
{
    char header[FRAME_HEADER_BYTES] = {};
    const ssize_t count = pread(descriptor, header, sizeof header, 0);
    if (count < 0 || memcmp(header, FRAME_MARKER, MIN((size_t)count, FRAME_MARKER_BYTES)) != 0) {
        return false;
    }
    Frame frame;
    const bool is_sound = frame_parse_header(header, &frame);
    *is_newer = frame.version > FORMAT_VERSION;
    return !*is_newer && (is_sound || count < FRAME_HEADER_BYTES);
}

// A newer usetop may have carried on in a file that this one began.
static bool ends_in_newer_version(int descriptor)
{
    Store *store = recording_of_descriptor(descriptor, "");
    FrameGroup last = {};
    group_last(store, 0, &last);
    Scanner scanner = {store, last.start};
    bool is_newer = false;
    for (Frame frame; !is_newer && scanner_next(&scanner, &frame);) {
        is_newer = frame.version > FORMAT_VERSION;
    }
    scanner_free(&scanner);
    store->close(store);
    return is_newer;
}

const char *objection_to_content(int descriptor)
{
    bool is_newer = false;
    if (!starts_in_this_version(descriptor, &is_newer) && !is_newer) {
        return "it holds something other than a recording";
    }
    return is_newer || ends_in_newer_version(descriptor)
               ? "it is in a format version that takes a newer usetop"
               : NULL;
}

const char *objection_to_standard_output(void)
{
    return ask_of_standard_output(objection_to_content);
}
