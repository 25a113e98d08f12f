#include "ui/tui/screens/findings.h"

#include "diagnose/episodes.h"
#include "ui/tui/screens/advice.h"
#include "ui/tui/screens/follow.h"
#include "ui/tui/widgets/finding.h"
#include "ui/tui/widgets/rule.h"
#include "ui/views/digest.h"

#include <stdio.h>

enum {
    SIGN_COLUMNS = 2,
    ID_COLUMNS = 21,
    LABEL_COLUMNS = 10,
    DETAIL_LINES = 4,
    LEAST_DETAIL_LINES = 3,
    WIDE_COLUMNS = 110,
};

static int place_of_choice(Key identity, const Readings *findings)
{
    for (size_t index = 0; index < findings->count; index++) {
        if (key_equals(finding_identity(findings->items[index].now), identity)) {
            return (int)index;
        }
    }
    return 0;
}

static void follow_choice(FindingList *list, Key *chosen, const Readings *findings)
{
    Scroll *scroll = &list->scroll;
    if (!scroll->has_moved) {
        scroll_to(scroll, place_of_choice(*chosen, findings));
    } else if (findings->count > 0) {
        *chosen = finding_identity(findings->items[scroll->cursor].now);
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

static size_t victim_count(const Reading *finding)
{
    return reading_child_count(finding, &finding_victims);
}

static void put_victims(Area *area, const Reading *finding)
{
    Buffer names = {};
    for (size_t index = 0; index < victim_count(finding); index++) {
        const Reading victim = reading_child(finding, &finding_victims, index);
        buffer_append_string(&names, index > 0 ? ", " : "");
        append_party(&names, &victim);
    }
    put_detail(area, "victims", buffer_string(&names), 1);
    buffer_free(&names);
}

static void put_evidence(Area *area, const Reading *finding, int max_lines)
{
    Buffer text = {};
    buffer_append_string(&text, reading_text(finding, &finding_evidence));
    if (basis_to_tell(finding) != NULL) {
        buffer_printf(&text, "%sblame %s", text.length > 0 ? ", " : "", basis_to_tell(finding));
    }
    put_detail(area, "evidence", buffer_string(&text), max_lines);
    buffer_free(&text);
}

// What to do next keeps two lines.
static void put_details(Area area, const Reading *finding, const Scene *scene)
{
    const bool has_victims = victim_count(finding) > 0;
    put_evidence(&area, finding, MIN(area.height - 2 - has_victims, DETAIL_LINES / 2));
    if (has_victims) {
        put_victims(&area, finding);
    }
    Buffer advice = {};
    append_advice(&advice, finding, scene);
    if (advice.length > 0) {
        put_detail(&area, "next", buffer_string(&advice), area.height);
    }
    buffer_free(&advice);
}

static int detail_lines_for(const Readings *findings, int room)
{
    bool has_victims = false;
    for (size_t index = 0; index < findings->count; index++) {
        has_victims |= victim_count(&findings->items[index]) > 0;
    }
    const int spare_lines = room - 1 - (int)findings->count - DETAIL_LINES;
    const int lines = MIN(room - 2, DETAIL_LINES + (has_victims && spare_lines > 0));
    return lines >= LEAST_DETAIL_LINES ? lines : 0;
}

void finding_list_place(FindingList *list, Key *chosen, Area *area, const Sample *sample, int room)
{
    const Readings *findings = sample_table(sample, &finding_table);
    const int count = (int)findings->count;
    list->detail_lines = detail_lines_for(findings, room);
    const int page = MAX(1, MIN(count, room - list->detail_lines - 1));
    list->scroll.has_cursor = true;
    scroll_fit(&list->scroll, count, page);
    follow_choice(list, chosen, findings);
    list->area = take_top(area, count > 0 ? page + list->detail_lines + 1 : 0);
}

static void draw_heading(Area line, const Scroll *scroll, const Reading *chosen, const Scene *scene)
{
    Area rule = draw_rule(line);
    put_rule_title(&rule, STYLE_STRONG, "Findings");
    if (scroll->count > scroll->page) {
        char position[48];
        snprintf(position, sizeof position, "%d of %d", scroll->cursor + 1, scroll->count);
        put_rule_title(&rule, STYLE_FAINT, position);
    }
    put_rule_hint(&rule, follow_hint(chosen));
    put_rule_hint(&rule, next_step_hint(chosen, scene).text);
}

void finding_list_draw(const FindingList *list, const Scene *scene)
{
    const Readings *findings = sample_table(scene->sample, &finding_table);
    const Scroll *scroll = &list->scroll;
    if (findings->count == 0) {
        return;
    }
    Area area = list->area;
    draw_heading(take_line(&area), scroll, &findings->items[scroll->cursor], scene);
    for (int index = scroll->top; index < scroll->top + scroll->page; index++) {
        const Reading *finding = &findings->items[index];
        draw_finding(take_line(&area), finding, index == scroll->cursor);
        if (index == scroll->cursor) {
            put_details(take_top(&area, list->detail_lines), finding, scene);
        }
    }
}

const Reading *finding_with_identity(Key identity, const Readings *findings)
{
    return &findings->items[place_of_choice(identity, findings)];
}
