#include "ui/compare/side.h"

#include "history/archive.h"
#include "ui/console/complain.h"
#include "ui/console/progress.h"
#include "ui/console/stop.h"

#include <stdlib.h>
#include <unistd.h>

// Both a path and a time can hold an @, so the path is the longest start that exists.
static size_t path_length_of(const char *operand)
{
    char *path = copy_string(operand);
    char *at = NULL;
    while (access(path, F_OK) != 0 && (at = strrchr(path, '@')) != NULL) {
        *at = '\0';
    }
    const size_t length = strlen(path);
    free(path);
    return length;
}

static bool is_blank(const char *text)
{
    return span_trim(span_of(text)).length == 0;
}

// A lone time is all that it covers, such as a day. One that counts back runs to the end.
static void split_period(char *period, ReplaySettings *settings)
{
    char *dots = strstr(period, "..");
    const char *end = period;
    if (dots != NULL) {
        *dots = '\0';
        end = dots + strlen("..");
    } else if (*period == '-' || span_ends_with(span_of(period), "ago")) {
        end = "";
    }
    settings->from = is_blank(period) ? NULL : period;
    settings->to = is_blank(end) ? NULL : end;
}

static void tell(void *side, const char *message)
{
    complain("%s: %s", ((const Side *)side)->label, message);
}

static bool fail_for_side(const Side *side, const Error *cause, Error *error)
{
    error->exit_status = cause->exit_status;
    return fail(error, "%s: %s", side->label, cause->message);
}

bool side_open(Side *side, const char *operand, const Side *before, Error *error)
{
    const char *usual_path = before != NULL ? before->path : SYSTEM_ARCHIVE;
    const size_t length = path_length_of(operand);
    side->path = length > 0 ? format_string("%.*s", (int)length, operand) : copy_string(usual_path);
    side->is_of_this_machine = length == 0 && (before == NULL || before->is_of_this_machine);
    side->digest = digest_new();
    for (size_t index = 0; index < TOPIC_COUNT; index++) {
        side->rollups[index] = topic_rollup(&all_topics[index]);
    }
    if (*operand == '\0') {
        return fail(error, "%s: no recording is given", side->label);
    }
    if (strcmp(side->path, "-") == 0 && strcmp(usual_path, "-") == 0) {
        return fail(error, "standard input can hold only one of the two periods");
    }
    if (side->is_of_this_machine && !system_archive_is_readable(error)) {
        return false;
    }
    MonitorSettings settings = {.replay = {side->path,
                                           .is_of_this_machine = side->is_of_this_machine,
                                           .history.listener = {tell, side}}};
    char *period = copy_string(operand + length + (operand[length] == '@'));
    split_period(period, &settings.replay);
    Error cause = {};
    side->monitor = monitor_open(&settings, &(Wants){}, &cause);
    free(period);
    return side->monitor != NULL || fail_for_side(side, &cause, error);
}

bool side_read(Side *side, Error *error)
{
    for (const Sample *sample; (sample = await_sample(side->monitor)) != NULL;) {
        digest_add(&side->digest, sample);
        for (size_t index = 0; index < TOPIC_COUNT; index++) {
            rollup_add(side->rollups[index], sample);
        }
        progress_show_replay(side->monitor, sample);
    }
    progress_clear();
    monitor_tell_gaps(side->monitor);
    Error cause = {};
    digest_finish(&side->digest);
    return side->digest.samples > 0 || replay_fail_empty(monitor_replay(side->monitor), &cause) ||
           fail_for_side(side, &cause, error);
}

void side_close(Side *side)
{
    if (side->monitor != NULL) {
        monitor_close(side->monitor);
    }
    for (size_t index = 0; index < TOPIC_COUNT; index++) {
        rollup_free(side->rollups[index]);
    }
    digest_free(&side->digest);
    free(side->path);
}
