// usetop record: snapshots to a file, a pipe or an archive.
#include "history/spooler.h"
#include "tables/inspection.h"
#include "ui/console/stop.h"
#include "ui/options/command.h"
#include "ui/options/names.h"
#include "ui/options/values.h"

#include <signal.h>

enum {
    STOP_GRACE_SECONDS = 3,
    LEAST_KEEP_BYTES = 64 << 10,
};

static RecorderSettings settings = {
    .keep = {.days = 28, .bytes = UINT64_C(2) << 30},
    .listener = {complain_for_listener},
};
static bool has_retention;

static bool option_no_arguments(Options *options, const char *argument, Error *error)
{
    (void)options, (void)argument, (void)error;
    settings.omits_arguments = true;
    return true;
}

static bool option_keep_days(Options *, const char *argument, Error *error)
{
    uint64_t days = 0;
    has_retention = true;
    const bool is_valid = parse_integer(span_of(argument), 1, 36500, &days, error);
    settings.keep.days = (uint32_t)days;
    return is_valid;
}

static bool option_keep_size(Options *, const char *argument, Error *error)
{
    has_retention = true;
    return parse_bytes(argument, &settings.keep.bytes, error) &&
           (settings.keep.bytes >= LEAST_KEEP_BYTES ||
            fail(error, "'%s' is too small for an archive; the least is 64K", argument));
}

// Findings are not recorded, but their rules run, so that a symptom gets its expensive readings.
static void record_samples(const Options *options, Monitor *monitor, Spooler *spooler)
{
    const int failure = spooler_failure_descriptor(spooler);
    uint64_t count = 0;
    bool is_first = true;
    for (const Sample *sample; (sample = await_sample_or(monitor, failure)) != NULL;
         is_first = false) {
        if (!spooler_add(spooler, sample_snapshot(sample)) ||
            (!is_first && !sample_moment(sample)->is_baseline && ++count == options->count)) {
            break;
        }
    }
}

static bool record(const Options *options, Monitor *monitor, Error *error)
{
    settings.path = options->operands.items[0];
    Spooler *spooler = spooler_start(&settings, options->sysroots.count == 0, error);
    if (spooler == NULL) {
        return false;
    }
    record_samples(options, monitor, spooler);
    return spooler_finish(spooler, error) || error->message[0] == '\0';
}

static int run(const Options *options, Error *error)
{
    if (has_retention && !is_archive_path(options->operands.items[0])) {
        fail(error, "--keep-days and --keep-size are for a directory; end its name with a slash");
        return COMMAND_FAILED;
    }
    Wants wants = {.tables = usual_tables()};
    for (size_t index = 0; index < options->tables.count; index++) {
        const TableType *table = options->tables.items[index];
        if (is_inspection_table(table)) {
            fail(error, "the table %s cannot be recorded: it is for the processes that -p names",
                 table->name);
            return COMMAND_FAILED;
        }
        wants_add_table(&wants, table);
        for (size_t each = 0; each < table->field_count; each++) {
            wants_add_field(&wants, table->fields[each]);
        }
    }
    // Both become errors of the write, which can then be undone and reported.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    stop_catch_signals(STOP_GRACE_SECONDS);
    Monitor *monitor = monitor_open(&(MonitorSettings){options->sampler}, &wants, error);
    if (monitor == NULL) {
        return COMMAND_FAILED;
    }
    const bool is_recorded = record(options, monitor, error);
    monitor_close(monitor);
    return is_recorded ? 0 : COMMAND_FAILED;
}

static const Option recording[] = {
    {0,
     "tables",
     {"TABLE", .choices = table_choice, .is_list = true},
     "Also record these tables, or the expensive fields of these, all the time.",
     option_tables},
    {0, "no-arguments", .help = "Keep only the first word of each command line.",
     .parse = option_no_arguments},
    {0,
     "keep-days",
     {"DAYS"},
     "In a directory, keep this many recorded days before the current one; 28 by default.",
     option_keep_days},
    {0,
     "keep-size",
     {"SIZE"},
     "In a directory, delete the oldest recordings to stay within this; 2G by default.",
     option_keep_size},
};

static const OptionGroup recording_options = {"Recording", OPTIONS(recording)};

const Command record_command = {
    .name = "record",
    .usage = "[OPTIONS] PATH",
    .summary = "Record this machine, down to the thread, for --replay.",
    .details = "PATH is a file, which is added to; a directory, which gets a file a day; or - for "
               "standard output. Only the owner can read the files, since command lines hold "
               "secrets. Only files that usetop recorded in the directory are ever deleted, and "
               "each is named on standard error.",
    .groups = {&pace_options, &recording_options, &source_options},
    .operand = {"PATH", ARGUMENT_FILE},
    .writes_recording = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
