// The ranked findings, above the ten steps of the 60-second checklist.
#include "diagnose/checklist.h"

#include "base/safe_text.h"
#include "tables/cgroup_path.h"
#include "tables/checklist.h"
#include "tables/finding.h"
#include "tables/task.h"
#include "ui/tui/dashboard.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/finding.h"
#include "ui/views/rows.h"

#include <stdlib.h>

enum {
    SIGN_COLUMNS = 2,
    ID_COLUMNS = 21,
    LABEL_COLUMNS = 10,
    NAME_COLUMNS = 12,
    COMMAND_COLUMNS = 16,
    VERDICT_COLUMNS = 9,
    DETAIL_LINES = 4,
    WIDE_COLUMNS = 110,
};

// The cursor keeps to its finding while the ranks change.
typedef struct Choice {
    Scroll scroll;
    uint64_t identity;
} Choice;

typedef struct StepCells {
    Area sign, name, command, verdict, trend, figures;
} StepCells;

static uint64_t identity_of(const Reading *finding)
{
    const char *id = reading_text(finding, &finding_id);
    const bool has_siblings = (finding_kinds[kind_with_id(id)].traits & PER_SUBJECT) != 0;
    return span_hash(span_of(id)) ^
           span_hash(span_of(has_siblings ? reading_text(finding, &finding_subject) : ""));
}

static void follow_choice(Choice *choice, const Readings *findings)
{
    Scroll *scroll = &choice->scroll;
    if (!scroll->has_moved) {
        int found = 0;
        for (size_t index = 0; index < findings->count; index++) {
            found = identity_of(&findings->items[index]) == choice->identity ? (int)index : found;
        }
        scroll_to(scroll, found);
    } else if (findings->count > 0) {
        choice->identity = identity_of(&findings->items[scroll->cursor]);
    }
    scroll->has_moved = false;
}

static void draw_finding(Area line, const Reading *finding, bool is_chosen)
{
    const Area whole = line;
    put_severity(&line, finding);
    Area id = take_left(&line, ID_COLUMNS);
    put_text(&id, style_of_finding(finding), reading_text(finding, &finding_id));
    put_text(&line, STYLE_PLAIN, reading_text(finding, &finding_summary));
    if (is_chosen) {
        area_restyle(whole, STYLE_SELECTED);
    }
}

static void put_detail(Area *area, const char *label, const char *text, int max_lines)
{
    Area body = *area;
    body.height = MIN(body.height, max_lines);
    take_left(&body, SIGN_COLUMNS);
    Area name = take_left(&body, area->width >= WIDE_COLUMNS ? ID_COLUMNS : LABEL_COLUMNS);
    put_text(&name, STYLE_FAINT, label);
    put_paragraph(&body, STYLE_PLAIN, text);
    take_top(area, body.y - area->y);
}

static void put_details(Area area, const Reading *finding)
{
    put_detail(&area, "evidence", reading_text(finding, &finding_evidence), DETAIL_LINES / 2);
    put_detail(&area, "next", reading_text(finding, &finding_next), DETAIL_LINES);
}

// Takes the same room whichever is chosen, so that the steps stand still.
static void put_findings(Area *area, Choice *choice, const Readings *findings, int room)
{
    const int count = (int)findings->count;
    const int detail_lines = room >= 2 + DETAIL_LINES ? DETAIL_LINES : 0;
    const int page = MAX(1, MIN(count, room - detail_lines - 1));
    scroll_fit(&choice->scroll, count, page);
    follow_choice(choice, findings);
    if (count == 0) {
        return;
    }
    for (int index = choice->scroll.top; index < choice->scroll.top + page; index++) {
        const Reading *finding = &findings->items[index];
        draw_finding(take_line(area), finding, index == choice->scroll.cursor);
        if (index == choice->scroll.cursor) {
            put_details(take_top(area, detail_lines), finding);
        }
    }
    Area hint = take_line(area);
    put_right(&hint, STYLE_FAINT, " goes to the culprit");
    put_right(&hint, STYLE_ACCENT, "Enter");
    if (count > page) {
        put_format(&hint, STYLE_FAINT, "  %d more: Up and Down show them.", count - page);
    }
}

static StepCells cut_step(Area lines)
{
    const bool is_wide = lines.width >= WIDE_COLUMNS;
    const int trend_columns = lines.width < 60 ? 0 : is_wide ? MIN(lines.width / 8, 60) : 7;
    StepCells cells = {.sign = take_left(&lines, SIGN_COLUMNS)};
    cells.name = take_left(&lines, NAME_COLUMNS);
    cells.command = take_left(&lines, lines.width >= 60 ? COMMAND_COLUMNS : 0);
    cells.verdict = take_left(&lines, is_wide ? VERDICT_COLUMNS : 0);
    cells.trend = take_left(&lines, trend_columns);
    cells.trend.height = MIN(cells.trend.height, 1);
    take_left(&lines, trend_columns > 0 ? 1 + is_wide : 0);
    cells.figures = lines;
    return cells;
}

static void draw_titles(Area line, const Window *window)
{
    StepCells cells = cut_step(line);
    put_text(&cells.name, STYLE_HEADING, step_name.title);
    put_text(&cells.command, STYLE_HEADING, step_command.title);
    put_text(&cells.verdict, STYLE_HEADING, step_verdict.title);
    put_text(&cells.trend, STYLE_HEADING, step_trend.title);
    const double seconds = sample_seconds(window_span(window, CHECKLIST_SECONDS));
    put_format(&cells.figures, STYLE_HEADING, "THE LAST %.0f s", seconds);
    if (cgroup_own_container_in(window_latest(window)) != NULL) {
        put_text(&cells.figures, STYLE_FAINT, ", from inside a container");
    }
}

// Each figure whole or not at all, but for a first one that is longer than a line.
static void draw_figures(Area area, const char *figures)
{
    Area line = take_line(&area);
    Span rest = span_of(figures);
    for (Span figure; take_figure(&rest, &figure);) {
        if (line.width < area.width && (int)safe_text_columns(figure) > line.width) {
            line = take_line(&area);
        }
        Span ahead = rest;
        Span next;
        if (area.height == 0 && take_figure(&ahead, &next) &&
            (int)(safe_text_columns(figure) + 1 + safe_text_columns(next)) > line.width) {
            // The last that fits goes without its comma.
            put_format(&line, STYLE_PLAIN, "%.*s", (int)figure.length - 1, figure.bytes);
            return;
        }
        put_format(&line, STYLE_PLAIN, "%.*s", (int)figure.length, figure.bytes);
        take_left(&line, 1);
    }
}

static void draw_step(Area lines, const Window *window, const Reading *step, const Field *trend)
{
    const Symbols *signs = symbols();
    const struct {
        wchar_t sign;
        Style style;
    } looks[] = {
        [VERDICT_OK] = {signs->calm, STYLE_GOOD},
        [VERDICT_UNKNOWN] = {L'?', STYLE_FAINT},
        [VERDICT_NOTE] = {signs->note, STYLE_PLAIN},
        [VERDICT_WARNING] = {signs->warning, STYLE_WARNING},
        [VERDICT_CRITICAL] = {signs->critical, STYLE_CRITICAL},
    };
    const Verdict verdict = (Verdict)row_number(step->now, STEP_VERDICT);
    const Style style = looks[verdict].style;
    StepCells cells = cut_step(lines);
    put_symbol(&cells.sign, style, looks[verdict].sign);
    put_text(&cells.name, verdict >= VERDICT_WARNING ? style : STYLE_PLAIN,
             reading_text(step, &step_name));
    put_text(&cells.command, STYLE_FAINT, reading_text(step, &step_command));
    put_text(&cells.verdict, style, reading_text(step, &step_verdict));
    if (trend != NULL) {
        draw_sparkline(cells.trend, (Series){window, NULL, trend});
    }
    const char *figures = reading_text(step, &step_figures);
    if (figures == NULL) {
        put_text(&cells.figures, STYLE_FAINT, "cannot be read: key 0 says why");
    } else {
        draw_figures(cells.figures, figures);
    }
}

static void put_steps(Area *area, const Window *window)
{
    Table *steps = checklist_of_last_minute(window);
    draw_titles(take_line(area), window);
    const int lines = area->height >= 2 * STEP_COUNT ? 2 : 1;
    for (Step step = 0; step < STEP_COUNT; step++) {
        const Reading row = {window_latest(window), steps->rows.items[step]};
        draw_step(take_top(area, lines), window, &row, step_trend_source(step));
    }
    table_release(steps);
}

static void put_blind_spots(Area *area, const Sample *sample)
{
    Table *spots = blind_spots_of(sample);
    take_top(area, area->height > 1);
    Area line = take_line(area);
    for (size_t index = 0; index < table_count(spots); index++) {
        put_format(&line, STYLE_FAINT, "%s%s", index == 0 ? "  Not fully checked: " : ", ",
                   row_text(spots->rows.items[index], BLIND_SPOT_SUBJECT));
    }
    table_release(spots);
}

static void draw(Pane *pane, Dashboard *dashboard, Area area)
{
    if (pane->state == NULL) {
        Choice *choice = NEW(Choice);
        choice->scroll.has_cursor = true;
        pane->state = choice;
    }
    Choice *choice = pane->state;
    const Feed *feed = dashboard->feed;
    put_findings(&area, choice, sample_table(feed->sample, &finding_table),
                 area.height - STEP_COUNT - 2);
    put_steps(&area, feed->window);
    put_blind_spots(&area, feed->sample);
    dashboard->scroll = &choice->scroll;
}

// Its busiest thread where the list is of threads, or else the one that has been blocked longest.
static const Reading *row_of_culprit(const Sample *sample, const TableType *table, int32_t pid)
{
    if (table == &process_table) {
        return sample_find_major(sample, table, (uint64_t)pid);
    }
    const Readings *threads = sample_table(sample, &thread_table);
    const Reading *best = NULL;
    double most = -1;
    for (size_t index = readings_lower_bound(threads, thread_key(pid, 0, 0));
         index < threads->count && row_signed(threads->items[index].now, TASK_PID) == pid;
         index++) {
        const Reading *thread = &threads->items[index];
        const double weight = known_or_zero(reading_number(thread, &task_cpu_pct)) +
                              known_or_zero(reading_number(thread, &task_blocked_seconds));
        best = weight > most ? thread : best;
        most = fmax(most, weight);
    }
    return best;
}

static void select_culprit(Dashboard *dashboard, const Reading *finding)
{
    Pane *pane = dashboard->pane;
    const TableType *table =
        pane->kind->screen->lists_threads ? &thread_table : listed_task_table(&dashboard->options);
    const Reading *cgroup =
        cgroup_find(finding->sample, span_of(reading_text(finding, &finding_subject)));
    if (cgroup != NULL && pane->kind->screen == &cgroups_screen) {
        list_select(&pane->devices, cgroup);
    }
    for (size_t index = 0; index < reading_child_count(finding, &finding_culprits); index++) {
        const Reading culprit = reading_child(finding, &finding_culprits, index);
        const Reading *task =
            row_of_culprit(finding->sample, table, (int32_t)row_signed(culprit.now, CULPRIT_PID));
        if (task != NULL) {
            pane->is_on_devices = false;
            list_select(&pane->tasks, task);
            return;
        }
    }
}

static void go_to_resource(Dashboard *dashboard, const Action *action)
{
    (void)action;
    const Choice *choice = dashboard->pane->state;
    const Readings *findings = sample_table(dashboard->feed->sample, &finding_table);
    if (choice == NULL || (size_t)choice->scroll.cursor >= findings->count) {
        dashboard_say(dashboard, STYLE_PLAIN, "There is no finding to follow.");
        return;
    }
    const Reading *finding = &findings->items[choice->scroll.cursor];
    const char *name = finding_kinds[kind_with_id(reading_text(finding, &finding_id))].screen;
    for (const Screen *const *screen = all_screens; *screen != NULL; screen++) {
        if (strcmp((*screen)->name, name) == 0 && dashboard_show_screen(dashboard, *screen)) {
            select_culprit(dashboard, finding);
        }
    }
}

static const Action actions[] = {
    {"follow-finding", "Enter", "Go to the finding's resource and culprit", go_to_resource},
};

static const ActionGroup action_group = ACTION_GROUP("Findings", actions);

const PaneKind checklist_pane = {&checklist_screen, draw, &action_group, free};
