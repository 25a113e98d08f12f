#include "ui/tui/screens/findings.h"

#include "diagnose/episodes.h"
#include "diagnose/kinds.h"
#include "tables/cgroup_path.h"
#include "tables/task.h"
#include "ui/tui/widgets/finding.h"
#include "ui/views/rows.h"

enum {
    SIGN_COLUMNS = 2,
    ID_COLUMNS = 21,
    LABEL_COLUMNS = 10,
    DETAIL_LINES = 4,
    WIDE_COLUMNS = 110,
};

static void follow_choice(FindingList *list, const Readings *findings)
{
    Scroll *scroll = &list->scroll;
    if (!scroll->has_moved) {
        int found = 0;
        for (size_t index = 0; index < findings->count; index++) {
            if (key_equals(finding_identity(findings->items[index].now), list->identity)) {
                found = (int)index;
            }
        }
        scroll_to(scroll, found);
    } else if (findings->count > 0) {
        list->identity = finding_identity(findings->items[scroll->cursor].now);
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

void finding_list_place(FindingList *list, Area *area, const Sample *sample, int room)
{
    const Readings *findings = sample_table(sample, &finding_table);
    const int count = (int)findings->count;
    list->detail_lines = room >= 2 + DETAIL_LINES ? DETAIL_LINES : 0;
    const int page = MAX(1, MIN(count, room - list->detail_lines - 1));
    list->scroll.has_cursor = true;
    scroll_fit(&list->scroll, count, page);
    follow_choice(list, findings);
    list->area = take_top(area, count > 0 ? page + list->detail_lines + 1 : 0);
}

void finding_list_draw(const FindingList *list, const Scene *scene)
{
    const Readings *findings = sample_table(scene->sample, &finding_table);
    const Scroll *scroll = &list->scroll;
    if (findings->count == 0) {
        return;
    }
    Area area = list->area;
    for (int index = scroll->top; index < scroll->top + scroll->page; index++) {
        const Reading *finding = &findings->items[index];
        draw_finding(take_line(&area), finding, index == scroll->cursor);
        if (index == scroll->cursor) {
            put_details(take_top(&area, list->detail_lines), finding);
        }
    }
    put_right(&area, STYLE_FAINT, " goes to the culprit");
    put_right(&area, STYLE_ACCENT, "Enter");
    if (scroll->count > scroll->page) {
        put_format(&area, STYLE_FAINT, "  %d more: Up and Down show them.",
                   scroll->count - scroll->page);
    }
}

const Reading *finding_list_chosen(const FindingList *list, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    const size_t cursor = (size_t)list->scroll.cursor;
    return cursor < findings->count ? &findings->items[cursor] : NULL;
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

static void select_culprit(const Input *input, const Reading *finding)
{
    Pane *pane = shown_pane(input);
    const TableType *table = pane->kind->screen->lists_threads
                                 ? &thread_table
                                 : listed_task_table(input->scene->options);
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

void follow_finding(const Input *input, const Reading *finding)
{
    const char *name = finding_kinds[kind_with_id(reading_text(finding, &finding_id))].screen;
    for (const Screen *const *screen = all_screens; *screen != NULL; screen++) {
        if (strcmp((*screen)->name, name) == 0) {
            views_show_screen(input->views, *screen);
            select_culprit(input, finding);
        }
    }
}
