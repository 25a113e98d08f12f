#include "diagnose/finding.h"

#include "base/clock.h"
#include "diagnose/whereabouts.h"
#include "tables/cgroup.h"
#include "tables/cgroup_title.h"
#include "tables/task.h"

#include <ctype.h>
#include <stdlib.h>

static const struct {
    const char *purpose;
    const char *arguments;
    bool takes_process;
} next_steps[NEXT_STEP_COUNT] = {
    [NEXT_SCREEN] = {"See more", "--screen"},
    [NEXT_PROFILE] = {"See where its time goes", "profile", true},
    [NEXT_WAITS] = {"See what it waits for", "waits", true},
    [NEXT_THIEVES] = {"See who takes its CPU", "thieves", true},
    [NEXT_DISK_LATENCY] = {"See the spread of the waits", "latency --disk"},
    [NEXT_WHY] = {"See where its time goes, and whom it waits for", "why", true},
    [NEXT_LEAKS] = {"See which code allocates what stays", "leaks", true},
};

Finding finding_begin(Kind kind, Severity severity, const char *subject)
{
    Finding finding = {kind, severity, .culprits = table_new(&culprit_table),
                       .victims = table_new(&culprit_table)};
    buffer_append_string(&finding.subject, subject != NULL ? subject : "?");
    return finding;
}

Finding finding_begin_about(Kind kind, Severity severity, const Reading *row, const Field *name)
{
    Finding finding = finding_begin(kind, severity, reading_text(row, name));
    finding.about = row;
    if (name == &cgroup_path) {
        finding_set_cgroup(&finding, row->sample, reading_text(row, name));
    }
    return finding;
}

void finding_set_cgroup(Finding *finding, const Sample *sample, const char *path)
{
    if (path != NULL) {
        finding->cgroup = path;
        finding->subject.length = 0;
        append_cgroup_title(&finding->subject, sample, path);
    }
}

void finding_clear_culprits(Finding *finding)
{
    table_release(finding->culprits);
    finding->culprits = table_new(&culprit_table);
    finding->all_culprits.count = 0;
    finding->process = NULL;
}

void finding_cite_text(Finding *finding, const char *label, const char *text)
{
    if (text != NULL) {
        buffer_printf(&finding->evidence, "%s%s %s", finding->evidence.length > 0 ? ", " : "",
                      label, text);
    }
}

void finding_cite_number(Finding *finding, const char *label, Unit unit, double number)
{
    finding_cite_text(finding, label, isnan(number) ? NULL : QUANTITY(unit, number));
}

void finding_cite(Finding *finding, const char *label, const Reading *reading, const Field *field)
{
    finding_cite_number(finding, label, field->unit, reading_number(reading, field));
}

void finding_count_others(Finding *finding, size_t count, const char *noun)
{
    if (count > 1) {
        buffer_printf(&finding->summary, " The same goes for %zu more %s%s.", count - 1, noun,
                      count > 2 ? "s" : "");
    }
}

static void append_sentences(Buffer *text, const char *sentences)
{
    buffer_append_repeated(text, ' ', text->length > 0 && sentences[0] != '\0');
    buffer_append_string(text, sentences);
}

void finding_suggest(Finding *finding, const char *check)
{
    static const char placeholder[] = "PID";
    if (strstr(check, placeholder) != NULL && finding->process == NULL) {
        return;
    }
    buffer_append_repeated(&finding->checks, ' ', finding->checks.length > 0);
    for (const char *found; (found = strstr(check, placeholder)) != NULL;) {
        buffer_printf(&finding->checks, "%.*s%s", (int)(found - check), check,
                      FIGURE(finding->process, task_pid));
        check = found + strlen(placeholder);
    }
    buffer_append_string(&finding->checks, check);
}

void finding_advise(Finding *finding, const char *advice)
{
    append_sentences(&finding->advice, advice);
}

static void move_text(Row *row, ColumnId column, Buffer *text)
{
    row_set_string(row, column, buffer_string(text));
    buffer_free(text);
}

// A sentence may begin with "the machine", but a name such as "vda" keeps its case.
static void capitalise(Buffer *sentence)
{
    static const char *const words[] = {"the ", "this ", "cgroup ", "container ", "pod "};
    for (size_t index = 0; index < LENGTH_OF(words); index++) {
        if (span_starts_with(buffer_span(sentence), words[index])) {
            sentence->bytes[0] = (char)toupper(sentence->bytes[0]);
        }
    }
}

static void append_shell_word(Buffer *out, const char *word)
{
    for (const char *next = word; *next != '\0'; next++) {
        const bool is_plain =
            isalnum((unsigned char)*next) || strchr("/._-+:", *next) != NULL || (*next & 0x80) != 0;
        buffer_append(out, "\\", !is_plain);
        buffer_append_byte(out, *next);
    }
}

// The past cannot be probed, but it can be replayed.
static void set_action(Row *row, const Inquiry *inquiry, const Finding *finding)
{
    NextStep step = inquiry->recording == NULL ? finding->next_step : NEXT_SCREEN;
    step = next_steps[step].takes_process && finding->process == NULL ? NEXT_SCREEN : step;
    Buffer command = {};
    buffer_printf(&command, "usetop %s", next_steps[step].arguments);
    if (step == NEXT_SCREEN) {
        buffer_printf(&command, " %s", finding_kinds[finding->kind].screen);
    } else if (next_steps[step].takes_process) {
        buffer_printf(&command, " -p %s", FIGURE(finding->process, task_pid));
        row_set(row, FINDING_ACTION_PID, finding->process->now->key.major);
        row_set(row, FINDING_ACTION_START, finding->process->now->key.minor);
    }
    if (inquiry->recording != NULL && inquiry->recording[0] != '\0') {
        buffer_append_string(&command, " --replay ");
        append_shell_word(&command, inquiry->recording);
        buffer_printf(&command, " --from %s",
                      rfc3339_time(sample_moment(inquiry->latest)->wall_nanoseconds).text);
    }
    row_set(row, FINDING_ACTION, step);
    move_text(row, FINDING_COMMAND, &command);
}

static void set_next(Row *row, const Inquiry *inquiry, Finding *finding)
{
    const bool is_past = inquiry->recording != NULL;
    Buffer next = {};
    buffer_printf(&next, "%s: %s.",
                  is_past ? "See that moment" : next_steps[row_number(row, FINDING_ACTION)].purpose,
                  row_text(row, FINDING_COMMAND));
    append_sentences(&next, is_past ? "" : buffer_string(&finding->checks));
    append_sentences(&next, buffer_string(&finding->advice));
    buffer_free(&finding->checks);
    buffer_free(&finding->advice);
    move_text(row, FINDING_NEXT, &next);
}

void finding_report(const Inquiry *inquiry, Finding *finding)
{
    const int64_t now = sample_moment(inquiry->latest)->uptime_nanoseconds;
    tell_whereabouts_of(&finding->summary, finding->about);
    tell_whereabouts(&finding->summary, finding->culprits, inquiry->latest);
    tell_whereabouts(&finding->summary, finding->victims, inquiry->latest);
    capitalise(&finding->summary);
    Row *row = row_new(&finding_table, (Key){});
    row_set_string(row, FINDING_ID, finding_kinds[finding->kind].id);
    row_set(row, FINDING_SEVERITY, finding->severity);
    row_set_string(row, FINDING_CGROUP, finding->cgroup);
    row_set_string(row, FINDING_CAUSE, finding->cause);
    row_set(row, FINDING_ABOUT, finding_about(finding->about));
    row_set(row, FINDING_VARIANT, finding->variant);
    row_set(row, FINDING_IS_LEFT_OUT,
            inquiry->alerting != NULL && !alerting_admits(inquiry->alerting, finding));
    free(finding->all_culprits.items);
    free(finding->all_victims.items);
    move_text(row, FINDING_SUBJECT, &finding->subject);
    move_text(row, FINDING_SENTENCE, &finding->summary);
    move_text(row, FINDING_EVIDENCE, &finding->evidence);
    set_action(row, inquiry, finding);
    set_next(row, inquiry, finding);
    row_set_children(row, FINDING_CULPRITS, finding->culprits);
    row_set_children(row, FINDING_VICTIMS, finding->victims);
    row_set_real(row, FINDING_MAGNITUDE, known_or_zero(finding->magnitude));
    row_set(row, FINDING_IS_INFERRED, finding->is_inferred);
    row_set(row, FINDING_IS_TRACED, finding->is_traced);
    row_set(row, FINDING_IS_LOGGED, finding->is_logged);
    row_set(row, FINDING_IS_TENTATIVE, finding->is_tentative);
    row_set_signed(row, FINDING_BEGAN,
                   now - nanoseconds_from_seconds(sample_seconds(inquiry->latest)));
    row_set_signed(row, FINDING_SEEN, now);
    if (!inquiry->is_too_early || (finding_kinds[finding->kind].traits & EVENT) != 0) {
        episodes_note(inquiry->episodes, row, inquiry->latest);
    }
    row_release(row);
}
