// The ranked findings, above the ten steps of the 60-second checklist.
#include "ui/tui/screens/checklist.h"

#include "analysis/checklist.h"
#include "base/safe_text.h"
#include "tables/cgroup_path.h"
#include "tables/checklist.h"
#include "tables/finding.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/screens/findings.h"
#include "ui/tui/screens/follow.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/rule.h"

enum {
    SIGN_COLUMNS = 2,
    NAME_COLUMNS = 12,
    COMMAND_COLUMNS = 16,
    VERDICT_COLUMNS = 9,
    NARROW_COLUMNS = 60,
    SHORT_TREND_COLUMNS = 7,
    MAX_TREND_COLUMNS = 60,
    WIDE_COLUMNS = 110,
};

typedef struct ChecklistPane {
    Pane pane;
    FindingList findings;
    Area steps;
} ChecklistPane;

typedef struct StepCells {
    Area sign, name, command, verdict, trend, figures;
} StepCells;

static StepCells cut_step(Area lines)
{
    const bool is_wide = lines.width >= WIDE_COLUMNS;
    const int usual_trend_columns =
        is_wide ? MIN(lines.width / 8, MAX_TREND_COLUMNS) : SHORT_TREND_COLUMNS;
    const int trend_columns = lines.width < NARROW_COLUMNS ? 0 : usual_trend_columns;
    StepCells cells = {.sign = take_left(&lines, SIGN_COLUMNS)};
    cells.name = take_left(&lines, NAME_COLUMNS);
    cells.command = take_left(&lines, lines.width >= NARROW_COLUMNS ? COMMAND_COLUMNS : 0);
    cells.verdict = take_left(&lines, is_wide ? VERDICT_COLUMNS : 0);
    cells.trend = take_left(&lines, trend_columns);
    cells.trend.height = MIN(cells.trend.height, 1);
    take_left(&lines, trend_columns > 0 ? 1 + is_wide : 0);
    cells.figures = lines;
    return cells;
}

static void draw_heading(Area line, const Sample *sample, const Table *blind_spots)
{
    Area rule = draw_rule(line);
    put_rule_title(&rule, STYLE_STRONG, "Checklist");
    if (cgroup_own_container_in(sample) != NULL) {
        put_rule_title(&rule, STYLE_FAINT, "from inside a container");
    }
    put_rule_hint(&rule, table_count(blind_spots) > 0 ? "0 shows what cannot be seen" : "");
}

static void draw_titles(Area line, const Window *window)
{
    StepCells cells = cut_step(line);
    put_text(&cells.name, STYLE_TITLES, step_name.title);
    put_text(&cells.command, STYLE_TITLES, "IN PLACE OF");
    put_text(&cells.verdict, STYLE_TITLES, step_verdict.title);
    put_text(&cells.trend, STYLE_TITLES, step_trend.title);
    const double seconds = window_seconds_within(window, CHECKLIST_SECONDS);
    put_format(&cells.figures, STYLE_TITLES, "THE LAST %.0f s", seconds);
    area_restyle(line, STYLE_TITLES);
}

// Each figure whole or not at all, but for a first one that is longer than a line.
static void draw_step_figures(Area area, const char *figures)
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
        draw_sparkline(cells.trend, (GraphSource){window, NULL, trend});
    }
    const char *figures = reading_text(step, &step_figures);
    if (figures == NULL) {
        put_text(&cells.figures, STYLE_FAINT, "cannot be read: key 0 says why");
    } else {
        draw_step_figures(cells.figures, figures);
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

static void put_blind_spots(Area *area, const Table *spots)
{
    take_top(area, area->height > 1);
    Area line = take_line(area);
    for (size_t index = 0; index < table_count(spots); index++) {
        put_format(&line, STYLE_FAINT, "%s%s", index == 0 ? "  Not fully checked: " : ", ",
                   row_text(spots->rows.items[index], BLIND_SPOT_SUBJECT));
    }
}

static void update(Pane *pane, Plan *plan, Area area)
{
    ChecklistPane *checklist = (ChecklistPane *)pane;
    finding_list_place(&checklist->findings, &pane->finding, &area, plan->scene->sample,
                       area.height - STEP_COUNT - 2);
    checklist->steps = area;
    plan->scroll = &checklist->findings.scroll;
}

static void draw(const Pane *pane, const Scene *scene)
{
    const ChecklistPane *checklist = (const ChecklistPane *)pane;
    finding_list_draw(&checklist->findings, scene);
    Area area = checklist->steps;
    Table *blind_spots = blind_spots_of(scene->sample);
    draw_heading(take_line(&area), scene->sample, blind_spots);
    put_steps(&area, scene->window);
    put_blind_spots(&area, blind_spots);
    table_release(blind_spots);
}

const Reading *chosen_finding(const Input *input)
{
    const Readings *findings = sample_table(input->scene->sample, &finding_table);
    if (findings->count == 0) {
        status_say(input->status, STYLE_PLAIN, "There is no finding to follow.");
        return NULL;
    }
    if (views_shown_screen(input->views) != &checklist_screen) {
        return &findings->items[0];
    }
    return finding_with_identity(shown_pane(input)->finding, findings);
}

static void go_to_resource(void *, const Input *input)
{
    const Reading *finding = chosen_finding(input);
    if (finding != NULL) {
        follow_finding(input, finding);
    }
}

static const Action actions[] = {
    {"follow-finding", "Enter", "Go to the finding's resource and culprit", go_to_resource},
};

static const ActionGroup action_group = ACTION_GROUP("Findings", actions);

const PaneKind checklist_pane = {&checklist_screen, update, draw, sizeof(ChecklistPane),
                                 .actions = &action_group};
