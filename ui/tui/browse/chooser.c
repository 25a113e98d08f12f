#include "ui/tui/browse/chooser.h"

#include "ui/tui/terminal/mouse.h"

#include <stdlib.h>
#include <strings.h>

enum { PREVIEW_LINES = 4, HELP_LINES = 3, MAX_TYPED_CHARACTERS = 40 };

typedef enum Likeness { LIKE_WHOLLY, LIKE_IN_NAME, LIKE_IN_HELP, LIKE_IN_NOTHING } Likeness;

typedef struct Chooser {
    View view;
    const ChooserKind *kind;
    Browse *browse;
    Pane *pane;
    List *list;
    ChoiceList choices;
    ARRAY_OF(const Choice *) shown;
    Scroll scroll;
    bool has_preview;
    Area title, rows, help;
    wchar_t typed[MAX_TYPED_CHARACTERS + 1];
} Chooser;

Choice *choices_add(ChoiceList *choices, const char *label, const char *name, const char *help)
{
    ARRAY_PUSH(choices, (Choice){copy_string(label), copy_string(name), copy_string(help)});
    return &choices->items[choices->count - 1];
}

void choices_add_field(ChoiceList *choices, const Field *field, bool is_marked)
{
    for (size_t index = 0; index < choices->count; index++) {
        if (choices->items[index].field == field) {
            return;
        }
    }
    Choice *choice = choices_add(choices, field->title, field->name, field->help);
    choice->field = field;
    choice->is_marked = is_marked;
}

static void drop_choices(ChoiceList *choices)
{
    for (size_t index = 0; index < choices->count; index++) {
        free(choices->items[index].label);
        free(choices->items[index].name);
        free(choices->items[index].help);
    }
    choices->count = 0;
}

static Likeness likeness_of(const Choice *choice, const char *typed)
{
    if (strcasecmp(choice->label, typed) == 0 || strcasecmp(choice->name, typed) == 0) {
        return *typed != '\0' ? LIKE_WHOLLY : LIKE_IN_NAME;
    }
    if (strcasestr(choice->label, typed) != NULL || strcasestr(choice->name, typed) != NULL) {
        return LIKE_IN_NAME;
    }
    return strcasestr(choice->help, typed) != NULL ? LIKE_IN_HELP : LIKE_IN_NOTHING;
}

static void narrow(Chooser *chooser)
{
    char *typed = format_string("%ls", chooser->typed);
    chooser->shown.count = 0;
    for (Likeness likeness = LIKE_WHOLLY; likeness < LIKE_IN_NOTHING; likeness++) {
        for (size_t index = 0; index < chooser->choices.count; index++) {
            if (likeness_of(&chooser->choices.items[index], typed) == likeness) {
                ARRAY_PUSH(&chooser->shown, &chooser->choices.items[index]);
            }
        }
    }
    free(typed);
}

static void offer(Chooser *chooser, const Input *input)
{
    drop_choices(&chooser->choices);
    chooser->kind->offer(input, chooser->list, &chooser->choices);
    chooser->typed[0] = L'\0';
    narrow(chooser);
}

static const Choice *at_cursor(const Chooser *chooser)
{
    const size_t cursor = (size_t)chooser->scroll.cursor;
    return cursor < chooser->shown.count ? chooser->shown.items[cursor] : NULL;
}

static bool lacks_room(const Choice *choice, const Layout *preview)
{
    for (size_t index = 0; preview != NULL && index < preview->columns.count; index++) {
        if (preview->columns.items[index].field == choice->field) {
            return false;
        }
    }
    return preview != NULL && choice->is_marked;
}

// `preview` is NULL where there is none.
static void draw_choices(const Chooser *chooser, const Layout *preview)
{
    const Scroll *scroll = &chooser->scroll;
    Area area = chooser->rows;
    int label_columns = 0;
    int name_columns = 0;
    for (size_t index = 0; index < chooser->choices.count; index++) {
        label_columns = MAX(label_columns, text_columns(chooser->choices.items[index].label));
        name_columns = MAX(name_columns, text_columns(chooser->choices.items[index].name));
    }
    for (int index = scroll->top; index < scroll->count && area.height > 0; index++) {
        const Choice *choice = chooser->shown.items[index];
        const Area whole = take_line(&area);
        Area line = whole;
        put_symbol(&line, lacks_room(choice, preview) ? STYLE_FAINT : STYLE_ACCENT,
                   choice->is_marked ? symbols()->chosen : L' ');
        take_left(&line, 1);
        Area label = take_left(&line, label_columns + LAYOUT_GAP);
        put_text(&label, choice->is_marked ? STYLE_STRONG : STYLE_PLAIN, choice->label);
        Area name = take_left(&line, MIN(name_columns, whole.width / 4));
        put_text(&name, STYLE_PLAIN, choice->name);
        take_left(&line, LAYOUT_GAP);
        put_text(&line, STYLE_FAINT, lacks_room(choice, preview) ? "(not shown now) " : "");
        put_text(&line, STYLE_FAINT, choice->help);
        if (index == scroll->cursor) {
            area_restyle(whole, STYLE_SELECTED);
        }
    }
    if (scroll->count == 0) {
        put_text(&area, STYLE_FAINT, "Nothing matches.");
    }
}

static void update(View *view, Plan *plan, Area area)
{
    Chooser *chooser = (Chooser *)view;
    const bool has_room = area.height > 2 * (PREVIEW_LINES + HELP_LINES);
    chooser->has_preview = chooser->kind->edit != NULL && has_room;
    if (chooser->has_preview) {
        pane_place_tasks(chooser->pane, plan, take_top(&area, PREVIEW_LINES));
        take_line(&area);
    }
    chooser->title = take_line(&area);
    chooser->help = take_bottom(&area, has_room ? HELP_LINES : 0);
    chooser->rows = area;
    scroll_fit(&chooser->scroll, (int)chooser->shown.count, MAX(1, area.height));
    scroll_to(&chooser->scroll, chooser->scroll.cursor);
    plan->list = NULL;
    plan->scroll = &chooser->scroll;
    plan->hint = chooser->kind->hint;
}

static void draw(const View *view, const Scene *scene, Area)
{
    const Chooser *chooser = (const Chooser *)view;
    if (chooser->has_preview) {
        pane_draw_tasks(chooser->pane, scene);
    }
    Area title = chooser->title;
    put_format(&title, STYLE_HEADING, "%s  ", chooser->kind->title);
    put_format(&title, STYLE_ACCENT, "%ls", chooser->typed);
    put_text(&title, STYLE_FAINT, chooser->typed[0] == L'\0' ? "type to find" : "");
    draw_choices(chooser, chooser->has_preview ? &chooser->pane->tasks.layout : NULL);
    const Choice *choice = at_cursor(chooser);
    if (choice != NULL && choice->field != NULL) {
        Area help = chooser->help;
        Area rule = take_line(&help);
        put_repeated(&rule, STYLE_RULE, symbols()->rule, rule.width);
        put_paragraph(&help, STYLE_PLAIN, choice->field->help);
    }
}

// The cursor goes with a field that is in force, and stays behind when one is dropped.
static void offer_after_edit(Chooser *chooser, const Input *input, const Field *edited)
{
    offer(chooser, input);
    for (size_t index = 0; index < chooser->shown.count; index++) {
        if (chooser->shown.items[index]->field == edited &&
            chooser->shown.items[index]->is_marked) {
            chooser->scroll.cursor = (int)index;
        }
    }
}

static bool take_typing(Chooser *chooser, KeyPress key)
{
    size_t length = wcslen(chooser->typed);
    if (key_is(key, "Backspace")) {
        length -= length > 0;
    } else if (key.character == 0) {
        return false;
    } else if (length < MAX_TYPED_CHARACTERS) {
        chooser->typed[length++] = key.character;
    }
    chooser->typed[length] = L'\0';
    chooser->scroll.cursor = 0;
    narrow(chooser);
    return true;
}

// A click selects a choice, and on the selected one it stands for Enter.
static KeyPress take_click(Chooser *chooser, KeyPress key)
{
    const int line = chooser->scroll.top + key.y - chooser->rows.y;
    if (!is_click_on(key, chooser->rows) || line >= chooser->scroll.count) {
        return key;
    }
    const bool was_selected = line == chooser->scroll.cursor;
    scroll_to(&chooser->scroll, line);
    return was_selected ? (KeyPress){"Enter"} : key;
}

static bool take_key(View *view, const Input *input)
{
    static const char *const passed_on[] = {"Up",     "Down",    "PageUp",   "PageDown",
                                            "Home",   "End",     "F10",      "Escape",
                                            "Ctrl-L", "WheelUp", "WheelDown"};
    Chooser *chooser = (Chooser *)view;
    const ChooserKind *kind = chooser->kind;
    const KeyPress key = take_click(chooser, input->key);
    const Choice *choice = at_cursor(chooser);
    if (choice != NULL && kind->edit != NULL && kind->edit(chooser->pane, choice, key)) {
        offer_after_edit(chooser, input, choice->field);
    } else if (choice != NULL && kind->choose != NULL && key_is(key, "Enter")) {
        kind->choose(chooser->browse, chooser->pane, chooser->list, choice);
        overlay_close(input, view);
    } else if (!take_typing(chooser, key)) {
        for (size_t index = 0; index < LENGTH_OF(passed_on); index++) {
            if (key_is(key, passed_on[index])) {
                return false;
            }
        }
    }
    return true;
}

static void close_chooser(View *view)
{
    Chooser *chooser = (Chooser *)view;
    drop_choices(&chooser->choices);
    free(chooser->choices.items);
    free(chooser->shown.items);
    free(chooser);
}

void chooser_open(Browse *browse, const Input *input, const ChooserKind *kind)
{
    Chooser *chooser = NEW(Chooser);
    *chooser = (Chooser){{PLACE_BODY, update, draw, take_key, .close = close_chooser},
                         kind,
                         browse,
                         shown_pane(input),
                         input->list};
    chooser->scroll.has_cursor = true;
    offer(chooser, input);
    for (size_t index = chooser->shown.count; index-- > 0;) {
        chooser->scroll.cursor =
            chooser->shown.items[index]->is_marked ? (int)index : chooser->scroll.cursor;
    }
    overlay_open(input, &chooser->view);
}
