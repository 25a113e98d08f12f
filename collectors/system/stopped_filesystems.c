#include "collectors/system/stopped_filesystems.h"

#include "tables/filesystem.h"

typedef struct LogPattern {
    const char *opening; // up to the device's name
    const char *words;
    FilesystemFailure state;
} LogPattern;

static const LogPattern log_patterns[] = {
    {"EXT4-fs (", "Remounting filesystem read-only", FILESYSTEM_FORCED_READ_ONLY},
    {"EXT4-fs (", "shut down requested", FILESYSTEM_SHUT_DOWN},
    {"EXT4-fs (", "mounted", FILESYSTEM_SOUND},
    {"XFS (", "Shutting down filesystem", FILESYSTEM_SHUT_DOWN},
    {"XFS (", "Filesystem has been shut down", FILESYSTEM_SHUT_DOWN},
    {"XFS (", "Mounting ", FILESYSTEM_SOUND},
    {"F2FS-fs (", "Remounting filesystem read-only", FILESYSTEM_FORCED_READ_ONLY},
    {"F2FS-fs (", "Mounted with checkpoint", FILESYSTEM_SOUND},
    {"BTRFS critical (device ", "emergency shutdown", FILESYSTEM_SHUT_DOWN},
    {"BTRFS info (device ", "first mount of filesystem", FILESYSTEM_SOUND},
    {"BTRFS info (device ", "last unmount of filesystem", FILESYSTEM_SOUND},
};

// As in "sda1): ..." and "sda1 state E): ...".
static Key take_device(Span *rest)
{
    Span inside = {};
    Span name = {};
    span_take_until(rest, ')', &inside);
    span_take_word(&inside, &name);
    return (Key){span_hash(name)};
}

void follow_filesystem_message(KeyMap *stopped, Span text)
{
    for (const LogPattern *each = log_patterns; each < log_patterns + LENGTH_OF(log_patterns);
         each++) {
        Span rest = text;
        if (!span_take_prefix(&rest, each->opening) ||
            memmem(rest.bytes, rest.length, each->words, strlen(each->words)) == NULL) {
            continue;
        }
        if (each->state == FILESYSTEM_SOUND) {
            key_map_remove(stopped, take_device(&rest));
        } else {
            key_map_put(stopped, take_device(&rest), (void *)&each->state);
        }
    }
}
