#include "ui/tui/pane/users.h"

#include "diagnose/processes.h"
#include "ui/tui/widgets/rule.h"

#include <stdlib.h>

typedef struct UsersView {
    View view;
    const UseKind *kind;
    const TableType *table; // of the device
    Key key;
    char *name; // outlives the device
    UseList users;
} UsersView;

static const Reading *device_in_focus(const Pane *pane, const Sample *sample)
{
    return pane->kind->uses != NULL && pane->is_on_devices ? list_selected(&pane->devices, sample)
                                                           : NULL;
}

bool pane_place_users(Pane *pane, Plan *plan, Area area)
{
    const Reading *device = device_in_focus(pane, plan->scene->sample);
    if (device != NULL) {
        pane->layout.users_title = take_line(&area);
        use_list_place(&pane->users, pane->kind->uses, device, plan, area);
    }
    return device != NULL;
}

void pane_draw_users(const Pane *pane, const Scene *scene)
{
    Area title = pane->layout.users_title;
    if (area_is_empty(title)) {
        return;
    }
    const UseKind *kind = pane->kind->uses;
    title = draw_users_title(title, kind,
                             use_kind_device_name(kind, device_in_focus(pane, scene->sample)));
    const bool has_rows = !area_is_empty(pane->users.list.area);
    put_rule_hint(&title, has_rows ? "Enter pick one  Tab tasks" : "Tab tasks");
    use_list_draw(&pane->users);
}

static void update(View *base, Plan *plan, Area area)
{
    UsersView *view = (UsersView *)base;
    const Reading *device = sample_find(plan->scene->sample, view->table, view->key);
    plan->hint = "Enter its process  / search  F6 sort  Escape back";
    take_line(&area);
    if (device == NULL) {
        return;
    }
    use_list_place(&view->users, view->kind, device, plan, area);
    if (!area_is_empty(view->users.list.area)) {
        plan_give_keys(plan, &view->users.list);
    }
}

static void draw(const View *base, const Scene *scene, Area area)
{
    const UsersView *view = (const UsersView *)base;
    draw_users_title(take_line(&area), view->kind, view->name);
    if (sample_find(scene->sample, view->table, view->key) != NULL) {
        use_list_draw(&view->users);
    } else {
        put_text(&area, STYLE_FAINT, "The device is not in this sample.");
    }
}

static const Reading *selected_user(const View *base, const Sample *sample)
{
    return process_of_row(list_selected(&((const UsersView *)base)->users.list, sample));
}

static void close_view(View *base)
{
    UsersView *view = (UsersView *)base;
    use_list_free(&view->users);
    free(view->name);
    free(view);
}

bool users_open(const Input *input)
{
    const Pane *pane = shown_pane(input);
    const Reading *device = device_in_focus(pane, input->scene->sample);
    if (device == NULL) {
        return false;
    }
    const char *name = use_kind_device_name(pane->kind->uses, device);
    UsersView *view = NEW(UsersView);
    *view = (UsersView){
        {PLACE_BODY, update, draw, .close = close_view, .selected_task = selected_user},
        .kind = pane->kind->uses,
        .table = device->now->type,
        .key = device->now->key,
        .name = name != NULL ? copy_string(name) : NULL,
    };
    overlay_open(input, &view->view);
    return true;
}
