#include "ui/tui/detail/detail.h"

#include "model/format.h"
#include "ui/tui/detail/page.h"
#include "ui/tui/terminal/mouse.h"
#include "ui/tui/widgets/value_style.h"

#include <limits.h>
#include <stdlib.h>

static const struct {
    const char *title;
    void (*draw)(const Page *page, Area area);
} pages[] = {
    {"Summary", draw_summary_page}, {"Threads", draw_threads_page}, {"Files", draw_files_page},
    {"Limits", draw_limits_page},   {"Stack", draw_kernel_page},
};

enum { PAGE_COUNT = LENGTH_OF(pages) };

typedef struct DetailView {
    View view;
    const TableType *table;
    Key key;
    char *title; // outlives the task
    int page;
    List lists[PAGE_COUNT];
    Area tabs[PAGE_COUNT];
} DetailView;

const char *page_lack(const Page *page, const Field *problem)
{
    if (page->detail != NULL) {
        return problem != NULL ? reading_text(page->detail, problem) : NULL;
    }
    if (reading_number(page->task, &task_exited) > 0) {
        return "it has exited";
    }
    return page->dashboard->feed->is_this_machine ? "being read" : "not recorded";
}

const Reading *page_rows(const Page *page, const TableType *table, size_t *count)
{
    const Readings *rows = sample_table(page->dashboard->feed->sample, table);
    const uint64_t pid = page->process->now->key.major;
    const size_t first = readings_lower_bound(rows, (Key){pid});
    *count = page->detail != NULL ? readings_lower_bound(rows, (Key){pid + 1}) - first : 0;
    return *count > 0 ? &rows->items[first] : NULL;
}

static const char *state_in_words(const char *letter)
{
    static const char *const states[UCHAR_MAX + 1] = {
        ['R'] = "running", ['S'] = "asleep", ['D'] = "blocked", ['I'] = "idle",
        ['T'] = "stopped", ['t'] = "traced", ['Z'] = "zombie",  ['X'] = "exited",
    };
    const char *words = states[(unsigned char)letter[0]];
    return words != NULL ? words : letter;
}

static void put_fact(Area *line, const char *label, const Reading *task, const Field *field)
{
    NumberText storage;
    const char *value = format_field(task, field, &storage);
    if (reading_knows(task, field) &&
        2 + text_columns(label) + text_columns(value) <= line->width) {
        take_left(line, 2);
        put_text(line, STYLE_FAINT, label);
        put_text(line, STYLE_PLAIN, value);
    }
}

static void draw_heading(Area line, const Page *page)
{
    const Reading *task = page->task;
    NumberText storage;
    const char *state = format_field(task, &task_state, &storage);
    put_text(&line, STYLE_STRONG, format_field(task, &task_name, &(NumberText){}));
    if (task != page->process) {
        put_fact(&line, "thread ", task, &task_tid);
    }
    put_fact(&line, "pid ", task, &task_pid);
    take_left(&line, 2);
    put_text(&line, style_of_value(task, &task_state, state), state_in_words(state));
    put_fact(&line, "status ", task, &task_exit_status);
    put_fact(&line, "user ", task, &task_user);
    put_fact(&line, "nice ", task, &task_nice);
    put_fact(&line, "age ", task, &task_age_seconds);
    put_fact(&line, "parent ", task, &task_ppid);
    put_fact(&line, "CPU time ", task, &task_cpu_time_seconds);
    put_fact(&line, "CPUs ", page->detail, &detail_cpu_list);
    put_fact(&line, "OOM score ", page->detail, &detail_oom_score);
}

static void draw_tabs(Area line, DetailView *view)
{
    for (int index = 0; index < PAGE_COUNT; index++) {
        put_symbol(&line, STYLE_RULE, symbols()->rule);
        view->tabs[index] = take_left(&line, (int)strlen(pages[index].title) + 2);
        Area tab = view->tabs[index];
        put_format(&tab, index == view->page ? STYLE_SELECTED : STYLE_HEADING, " %s ",
                   pages[index].title);
    }
    put_repeated(&line, STYLE_RULE, symbols()->rule, line.width);
}

static void want(const Page *page, Wants *wants)
{
    const int32_t pid = (int32_t)row_signed(page->task->now, TASK_PID);
    const int32_t tid =
        page->task != page->process ? (int32_t)row_signed(page->task->now, TASK_TID) : 0;
    wants_watch(wants, pid, tid);
    wants_add_table(wants, page->task->now->type);
    wants_add_field(wants, &task_cgroup);
    wants_add_field(wants, &task_command);
    if (page->dashboard->feed->is_this_machine) {
        wants_focus(wants, pid, tid);
        wants_add_table(wants, &detail_table);
    }
}

static void draw(View *base, Dashboard *dashboard, Area area)
{
    DetailView *view = (DetailView *)base;
    const Sample *sample = dashboard->feed->sample;
    Page page = {dashboard, sample_find(sample, view->table, view->key),
                 .list = &view->lists[view->page]};
    page.process =
        page.task != NULL && view->table == &thread_table ? reading_owner(page.task) : page.task;
    if (page.process == NULL) {
        put_format(&area, STYLE_STRONG, "%s ", view->title);
        put_text(&area, STYLE_PLAIN,
                 dashboard->feed->is_this_machine ? "has exited." : "is not in this sample.");
        dashboard->hint = "Left step back in time  Escape back";
        return;
    }
    page.detail = sample_find(sample, &detail_table, page.process->now->key);
    if (reading_number(page.detail, &detail_tid) != reading_number(page.task, &task_tid)) {
        page.detail = NULL;
    }
    want(&page, &dashboard->wants);
    draw_heading(take_line(&area), &page);
    draw_tabs(take_line(&area), view);
    dashboard->hint = dashboard->feed->is_this_machine
                          ? "Tab next page  k signal  r nice  F flame graph  ? help  Escape back"
                          : "Tab next page  ? help  Escape back";
    pages[view->page].draw(&page, area);
}

static const Reading *selected_task(const View *base, const Sample *sample)
{
    const DetailView *view = (const DetailView *)base;
    const List *list = &view->lists[view->page];
    return list->query.table == &thread_table && list->scroll.is_marked
               ? list_selected(list, sample)
               : sample_find(sample, view->table, view->key);
}

static bool take_key(View *base, Dashboard *, KeyPress key)
{
    DetailView *view = (DetailView *)base;
    for (int index = 0; index < PAGE_COUNT; index++) {
        if (is_click_on(key, view->tabs[index])) {
            view->page = index;
            return true;
        }
    }
    return false;
}

static void turn_page(Dashboard *dashboard, const Action *action)
{
    DetailView *view = (DetailView *)dashboard_top_view(dashboard);
    view->page = (view->page + PAGE_COUNT + action->argument) % PAGE_COUNT;
}

static const Action actions[] = {
    {"detail-next", "Tab", "Next page", turn_page, 1},
    {"detail-previous", "Shift-Tab", "Previous page", turn_page, -1},
};

static const ActionGroup detail_actions = ACTION_GROUP("Detail", actions);

static void close_detail(View *base)
{
    DetailView *view = (DetailView *)base;
    for (size_t index = 0; index < PAGE_COUNT; index++) {
        list_free(&view->lists[index]);
    }
    free(view->title);
    free(view);
}

bool detail_open(Dashboard *dashboard)
{
    const View *top = dashboard_top_view(dashboard);
    const Reading *task = dashboard_selected_task(dashboard);
    if (task == NULL) {
        return false;
    }
    if (top->draw == draw && key_equals(((const DetailView *)top)->key, task->now->key)) {
        return true;
    }
    DetailView *view = NEW(DetailView);
    view->view = (View){PLACE_BODY,
                        draw,
                        take_key,
                        &detail_actions,
                        .close = close_detail,
                        .selected_task = selected_task};
    view->table = task->now->type;
    view->key = task->now->key;
    view->title = format_string("%s (%.0f)", format_field(task, &task_name, &(NumberText){}),
                                reading_number(task, &task_tid));
    dashboard_open_overlay(dashboard, &view->view);
    return true;
}
