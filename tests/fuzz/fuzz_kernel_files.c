// A libFuzzer target for the readers of the kernel's files, and the fields and rules behind them.
//
// It runs in a sysroot that seeds/kernel_files.py wrote. An input is the path of one of its files,
// a newline, and texts between form feeds, which replace that file in successive snapshots.
// Reaches: parse_task_stat rounds_run analysis_attach_checklist
#include "analysis/analysis.h"
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/moment.h"
#include "collectors/sampler/round.h"
#include "collectors/task/scan/proc_text.h"
#include "tests/fuzz/target.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_TEXTS = 2 };

static const char sysroot[] = "sysroot";

typedef struct Run {
    Rounds *rounds;
    Analysis *analysis;
    Wants wants;
    int64_t elapsed_nanoseconds;
} Run;

// Unlike a file that was read, this text has no NUL behind it to hide a read past its end.
static void parse_as_task(Span text)
{
    parse_task_stat(text, 100, &(TaskFacts){});
    parse_task_schedstat(text, &(TaskFacts){});
    parse_task_io(text, &(TaskFacts){});
    parse_task_status(text, &(TaskFacts){});
    parse_task_statm(text, 4096, &(TaskFacts){});
}

static void take_snapshot(Run *run)
{
    KernelFiles *files = kernel_files_open(sysroot);
    assert(files != NULL);
    Moment moment = sysroot_moment(files);
    run->elapsed_nanoseconds += NANOSECONDS_PER_SECOND;
    moment.uptime_nanoseconds += run->elapsed_nanoseconds;
    moment.wall_nanoseconds += run->elapsed_nanoseconds;
    const Collection setting = {.moment = &moment, .wants = &run->wants, .files = files};
    const Snapshot *snapshot = rounds_run(run->rounds, &setting, false);
    evaluate_everything(analysis_feed(run->analysis, snapshot));
    analysis_attach_checklist(run->analysis);
    snapshot_release(snapshot);
    kernel_files_close(files);
}

// The file is sound in the first snapshot and in the last.
static void run_with(const char *path, Span sound, Span texts)
{
    Run run = {rounds_new(NULL), analysis_new(false, NULL), .wants.details = UINT_MAX};
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        wants_add_table(&run.wants, all_tables[id]);
    }
    wants_focus(&run.wants, 1, 1);
    take_snapshot(&run);
    for (int count = 0; count < MAX_TEXTS && (count == 0 || texts.length > 0); count++) {
        write_file(path, take_before(&texts, '\f'));
        take_snapshot(&run);
    }
    write_file(path, sound);
    take_snapshot(&run);
    analysis_free(run.analysis);
    rounds_free(run.rounds);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Span texts = {(const char *)data, size};
    const Span name = take_before(&texts, '\n');
    parse_as_task(texts);

    char *path = format_string("%s/%.*s", sysroot, (int)name.length, name.bytes);
    KernelFiles *folder = kernel_files_open(".");
    Span sound;
    // Nothing outside the sysroot may be written.
    if (strstr(path, "..") == NULL && kernel_read(folder, &sound, "%s", path)) {
        run_with(path, sound, texts);
    }
    kernel_files_close(folder);
    free(path);
    return 0;
}
