#include "ui/tui/detail/detail.h"

#include "model/format.h"
#include "ui/tui/detail/page.h"
#include "ui/tui/terminal/mouse.h"
#include "ui/tui/widgets/value_style.h"

#include <limits.h>
#include <stdlib.h>

static const PageKind *const page_kinds[] = {&summary_page, &threads_page, &files_page,
                                             &limits_page,  &kernel_page,  &disk_page,
                                             &network_page};

enum { PAGE_COUNT = LENGTH_OF(page_kinds) };

typedef struct DetailView {
    View view;
    const TableType *table;
    Key key;
    char *title; // outlives the task
    int shown;
    DetailPage pages[PAGE_COUNT];
    Area tabs[PAGE_COUNT];
} DetailView;

const char *page_lack(const DetailPage *page, const Field *problem)
{
    if (page->detail != NULL) {
        return problem != NULL ? reading_text(page->detail, problem) : NULL;
    }
    if (reading_number(page->task, &task_exited) > 0) {
        return "it has exited";
    }
    return page->scene->is_this_machine ? "being read" : "not recorded";
}

const Reading *page_rows(const DetailPage *page, const TableType *table, size_t *count)
{
    const Readings *rows = sample_table(page->scene->sample, table);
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

static void draw_heading(Area line, const DetailPage *page)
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

static void place_tabs(DetailView *view, Area line)
{
    for (int index = 0; index < PAGE_COUNT; index++) {
        take_left(&line, 1);
        view->tabs[index] = take_left(&line, (int)strlen(page_kinds[index]->title) + 2);
    }
}

static void draw_tabs(Area line, const DetailView *view)
{
    put_repeated(&line, STYLE_RULE, symbols()->rule, line.width);
    for (int index = 0; index < PAGE_COUNT; index++) {
        Area tab = view->tabs[index];
        put_format(&tab, index == view->shown ? STYLE_SELECTED : STYLE_HEADING, " %s ",
                   page_kinds[index]->title);
    }
}

static void want(const DetailPage *page, Wants *wants)
{
    const int32_t pid = (int32_t)row_signed(page->task->now, TASK_PID);
    const int32_t tid =
        page->task != page->process ? (int32_t)row_signed(page->task->now, TASK_TID) : 0;
    wants_watch(wants, pid, tid);
    wants_add_table(wants, page->task->now->type);
    wants_add_field(wants, &task_cgroup);
    wants_add_field(wants, &task_command);
    if (page->scene->is_this_machine) {
        wants_focus(wants, pid, tid);
        wants_add_table(wants, &detail_table);
    }
}

static void find_task(DetailPage *page, const DetailView *view, const Scene *scene)
{
    page->scene = scene;
    page->task = sample_find(scene->sample, view->table, view->key);
    const bool is_thread = page->task != NULL && view->table == &thread_table;
    page->process = is_thread ? reading_owner(page->task) : page->task;
    const Reading *detail = page->process != NULL
                                ? sample_find(scene->sample, &detail_table, page->process->now->key)
                                : NULL;
    const bool is_its_own =
        reading_number(detail, &detail_tid) == reading_number(page->task, &task_tid);
    page->detail = is_its_own ? detail : NULL;
}

static void update(View *base, Plan *plan, Area area)
{
    DetailView *view = (DetailView *)base;
    DetailPage *page = &view->pages[view->shown];
    find_task(page, view, plan->scene);
    if (page->process == NULL) {
        plan->hint = "Left step back in time  Escape back";
        return;
    }
    want(page, &plan->wants);
    plan->hint = plan->scene->is_this_machine
                     ? "Tab next page  k signal  r nice  F flame graph  ? help  Escape back"
                     : "Tab next page  ? help  Escape back";
    take_line(&area);
    place_tabs(view, take_line(&area));
    page->list.area = (Area){};
    page_kinds[view->shown]->update(page, plan, area);
}

static void draw(const View *base, const Scene *scene, Area area)
{
    const DetailView *view = (const DetailView *)base;
    const DetailPage *page = &view->pages[view->shown];
    if (page->process == NULL) {
        put_format(&area, STYLE_STRONG, "%s ", view->title);
        put_text(&area, STYLE_PLAIN,
                 scene->is_this_machine ? "has exited." : "is not in this sample.");
        return;
    }
    draw_heading(take_line(&area), page);
    draw_tabs(take_line(&area), view);
    list_draw(&page->list);
    if (page_kinds[view->shown]->draw != NULL) {
        page_kinds[view->shown]->draw(page, area);
    }
}

static const Reading *task_in_view(const View *base, const Sample *sample)
{
    const DetailView *view = (const DetailView *)base;
    const List *list = &view->pages[view->shown].list;
    return list->query.table == &thread_table && list->scroll.is_marked
               ? list_selected(list, sample)
               : sample_find(sample, view->table, view->key);
}

static bool take_key(View *base, const Input *input)
{
    const KeyPress key = input->key;
    DetailView *view = (DetailView *)base;
    for (int index = 0; index < PAGE_COUNT; index++) {
        if (is_click_on(key, view->tabs[index])) {
            view->shown = index;
            return true;
        }
    }
    return false;
}

static void turn_page(void *state, const Input *input)
{
    DetailView *view = state;
    view->shown = (view->shown + PAGE_COUNT + input->argument) % PAGE_COUNT;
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
        list_free(&view->pages[index].list);
        use_list_free(&view->pages[index].uses);
        selection_free(&view->pages[index].limits);
    }
    free(view->title);
    free(view);
}

bool detail_open(const Input *input)
{
    const View *top = views_top(input->views);
    const Reading *task = selected_task(input);
    if (task == NULL) {
        return false;
    }
    if (top->draw == draw && key_equals(((const DetailView *)top)->key, task->now->key)) {
        return true;
    }
    DetailView *view = NEW(DetailView);
    view->view = (View){PLACE_BODY,
                        update,
                        draw,
                        take_key,
                        &detail_actions,
                        .close = close_detail,
                        .selected_task = task_in_view};
    view->table = task->now->type;
    view->key = task->now->key;
    view->title = format_string("%s (%.0f)", format_field(task, &task_name, &(NumberText){}),
                                reading_number(task, &task_tid));
    overlay_open(input, &view->view);
    return true;
}
