// The options that put a recording in the place of the running machine.
#include "history/archive.h"
#include "ui/console/complain.h"
#include "ui/options/groups.h"

static bool option_replay(Options *options, const char *argument, Error *error)
{
    options->replay.path = argument;
    return *argument != '\0' || fail(error, "no recording is given");
}

// What a time means depends on the recording, so the replay reads these two.
static bool option_from(Options *options, const char *argument, Error *)
{
    options->replay.from = argument;
    return true;
}

static bool option_to(Options *options, const char *argument, Error *)
{
    options->replay.to = argument;
    return true;
}

static bool finish(Options *options, Error *error)
{
    ReplaySettings *replay = &options->replay;
    if (replay->path == NULL && (replay->from != NULL || replay->to != NULL)) {
        replay->path = SYSTEM_ARCHIVE;
        replay->is_of_this_machine = true;
        if (!system_archive_is_readable(error)) {
            return false;
        }
    }
    if (replay->path == NULL) {
        return !replay->history.follows || fail(error, "--follow needs --replay or --from");
    }
    if (options->sysroots.count > 0 || options->wants_delay_accounting ||
        options->sampler.task_reader != TASK_READER_AUTO) {
        return fail(error, "a replay reads no machine, so it takes no --sysroot, --task-reader or "
                           "--delay-accounting");
    }
    replay->history.listener.tell = complain_for_listener;
    return true;
}

static const Option replaying[] = {
    {0,
     "replay",
     {"PATH", ARGUMENT_FILE},
     "Read a recording: a file, a directory of daily files, or - for standard input. -d then "
     "merges its samples into longer ones.",
     option_replay},
    {0,
     "from",
     {"TIME"},
     "Start at a time such as 03:12, '2027-01-01 03:12', 'yesterday 14:00' or -15m, or one pasted "
     "from a log. Without "
     "--replay, it reads " SYSTEM_ARCHIVE
     ", times count from now, and a period without data is exit status 3. With --replay, they "
     "count from the recording's end.",
     option_from},
    {0, "to", {"TIME"}, "Stop after that time, or +10m after --from.", option_to},
    {0, "follow", .help = "Wait for more at the end of a recording that is still being written.",
     SETS(replay.history.follows)},
};

const OptionGroup replay_options = {"Replay", OPTIONS(replaying), finish};
