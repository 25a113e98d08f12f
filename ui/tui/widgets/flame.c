#include "ui/tui/widgets/flame.h"

#include <math.h>
#include <stdlib.h>

// Frames with this much of the whole are the trunk, which says little.
static const double trunk_share = 0.9;

enum {
    CALLERS_IN_SIGHT = 2,
    LEAST_NAME_COLUMNS = 3,
};

void flame_free(Flame *flame)
{
    table_release(flame->table);
    free(flame->frames.items);
}

// The frame itself when it calls nothing.
static size_t widest_callee(const FlameFrames *frames, size_t parent)
{
    const FlameFrame *items = frames->items;
    size_t widest = parent;
    for (size_t child = parent + 1; child < items[parent].past; child = items[child].past) {
        widest = widest == parent || items[child].share > items[widest].share ? child : widest;
    }
    return widest;
}

static size_t top_of_trunk(const FlameFrames *frames)
{
    size_t top = 0;
    for (size_t next; (next = widest_callee(frames, top)) != top; top = next) {
        if (frames->items[next].share < trunk_share) {
            break;
        }
    }
    return top;
}

static bool is_same_function(const Row *left, const Row *right)
{
    return row_cell_equals(left, right, FRAME_SYMBOL) && row_cell_equals(left, right, FRAME_OBJECT);
}

// The frame in `now` with the same stack, or as much of that stack as is there.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a stack.
static size_t counterpart(const FlameFrames *before, size_t index, const FlameFrames *now)
{
    if (index == 0) {
        return 0;
    }
    const size_t parent = counterpart(before, before->items[index].parent, now);
    for (size_t child = parent + 1; child < now->items[parent].past;
         child = now->items[child].past) {
        if (is_same_function(now->items[child].row, before->items[index].row)) {
            return child;
        }
    }
    return parent;
}

void flame_update(Flame *flame, const Table *table)
{
    if (table == flame->table) {
        return;
    }
    Flame next = {table_retain(table), .lowest_depth = flame->lowest_depth};
    flame_place(&next.frames, table, 0);
    if (next.frames.count > 0 && flame->has_moved) {
        next.has_moved = true;
        next.selected = counterpart(&flame->frames, flame->selected, &next.frames);
        next.zoomed = counterpart(&flame->frames, flame->zoomed, &next.frames);
    } else if (next.frames.count > 0) {
        next.selected = top_of_trunk(&next.frames);
    }
    flame_free(flame);
    *flame = next;
}

// The nearest frame of the selected one's depth within the zoom. `step` is 1 or -1.
static size_t neighbour(const Flame *flame, int step)
{
    const FlameFrame *items = flame->frames.items;
    for (size_t index = flame->selected + (size_t)step;
         index > flame->zoomed && index < items[flame->zoomed].past; index += (size_t)step) {
        if (items[index].depth == items[flame->selected].depth) {
            return index;
        }
    }
    return flame->selected;
}

void flame_move(Flame *flame, FlameMove move)
{
    if (flame->frames.count == 0) {
        return;
    }
    flame->has_moved = true;
    switch (move) {
    case FLAME_CALLEE:
        flame->selected = widest_callee(&flame->frames, flame->selected);
        break;
    case FLAME_CALLER:
        flame->selected = flame->frames.items[flame->selected].parent;
        flame->zoomed = MIN(flame->zoomed, flame->selected);
        break;
    case FLAME_LEFT:
    case FLAME_RIGHT:
        flame->selected = neighbour(flame, move == FLAME_LEFT ? -1 : 1);
        break;
    case FLAME_ZOOM_IN:
        flame->zoomed = flame->selected;
        flame->lowest_depth = SIZE_MAX;
        break;
    case FLAME_ZOOM_OUT:
        flame->zoomed = 0;
        break;
    }
}

// Keeps the selection in sight with some frames on both sides of it, and wastes no lines.
static void scroll_to_selection(Flame *flame, size_t lines)
{
    const FlameFrame *items = flame->frames.items;
    size_t deepest = 0;
    for (size_t index = flame->zoomed; index < items[flame->zoomed].past; index++) {
        deepest = MAX(deepest, items[index].depth);
    }
    const size_t depth = items[flame->selected].depth;
    const size_t margin = MIN(CALLERS_IN_SIGHT, (lines - 1) / 2);
    const size_t at_least = depth + margin + 1 - MIN(lines, depth + margin + 1);
    const size_t wished = flame->has_moved ? MAX(flame->lowest_depth, at_least) : SIZE_MAX;
    const size_t at_most = MIN(depth - MIN(depth, margin), deepest + 1 - MIN(lines, deepest + 1));
    flame->lowest_depth = MIN(wished, at_most);
}

static Area take_selection_lines(Area *area)
{
    return take_bottom(area, MIN(2, area->height - 1));
}

void flame_fit(Flame *flame, Area area)
{
    if (flame->frames.count > 0 && !area_is_empty(area)) {
        take_selection_lines(&area);
        scroll_to_selection(flame, (size_t)area.height);
    }
}

static Style style_of(const Flame *flame, size_t index)
{
    const Row *row = flame->frames.items[index].row;
    const uint64_t kind = row_number(row, FRAME_KIND);
    if (index == flame->selected) {
        return STYLE_SELECTED;
    }
    if (index < flame->zoomed || kind == FRAME_OF_TASK || kind == FRAME_OF_LABEL) {
        return STYLE_FLAME_LABEL;
    }
    const unsigned shade = flame_shade(row);
    return kind == FRAME_OF_KERNEL ? STYLE_FLAME_KERNEL + shade % 2 : STYLE_FLAME_USER + shade % 3;
}

static int column_of(const Flame *flame, double place, int width)
{
    const FlameFrame *zoomed = &flame->frames.items[flame->zoomed];
    return (int)lround(fmin(1, fmax(0, (place - zoomed->start) / zoomed->share)) * width);
}

static int end_column(const Flame *flame, const FlameFrame *frame, int width)
{
    return column_of(flame, frame->start + frame->share, width);
}

// A frame gives up its last column unless that is its only one. Callees keep to their caller's gap.
static bool ends_in_gap(const Flame *flame, const FlameFrame *frame, int width)
{
    const int end = end_column(flame, frame, width);
    for (; end < width && end_column(flame, frame, width) == end;
         frame = &flame->frames.items[frame->parent]) {
        if (end - column_of(flame, frame->start, width) > 1) {
            return true;
        }
        if (frame->depth == 0) {
            break;
        }
    }
    return false;
}

static void draw_frame(const Flame *flame, size_t index, Area graph, const Theme *theme)
{
    const FlameFrame *frame = &flame->frames.items[index];
    int left = column_of(flame, frame->start, graph.width);
    int columns = end_column(flame, frame, graph.width) - left;
    if (columns == 0 && index == flame->selected) {
        left = MIN(left, graph.width - 1);
        columns = 1;
    }
    if (columns == 0 || frame->depth - flame->lowest_depth >= (size_t)graph.height) {
        return;
    }
    take_bottom(&graph, (int)(frame->depth - flame->lowest_depth));
    Area rest = take_bottom(&graph, 1);
    take_left(&rest, left);
    Area line = take_left(&rest, columns);
    // Neighbours are told apart by a gap or, without colours, by a stroke.
    const Style style = style_of(flame, index);
    if (theme->looks[STYLE_FLAME_USER].background == TERMINAL_COLOUR) {
        put_symbol(&line, index == flame->selected ? style : STYLE_RULE, symbols()->trunk);
    } else if ((columns > 1 || index != flame->selected) &&
               ends_in_gap(flame, frame, graph.width)) {
        take_right(&line, 1);
    }
    area_clear(line);
    area_restyle(line, style);
    if (line.width >= LEAST_NAME_COLUMNS) {
        put_text(&line, style, row_text(frame->row, FRAME_SYMBOL));
    }
}

static void draw_selection(const Flame *flame, Area area)
{
    const FlameFrame *frame = &flame->frames.items[flame->selected];
    Area name = take_line(&area);
    put_text(&name, STYLE_STRONG, row_text(frame->row, FRAME_SYMBOL));
    Buffer details = {};
    flame_append_details(&details, frame);
    put_clauses(&area, STYLE_PLAIN, buffer_string(&details));
    buffer_free(&details);
}

void flame_draw(const Flame *flame, Area area, const Theme *theme)
{
    if (flame->frames.count == 0 || area_is_empty(area)) {
        return;
    }
    draw_selection(flame, take_selection_lines(&area));
    const FlameFrame *items = flame->frames.items;
    for (size_t index = 0; index < items[flame->zoomed].past; index++) {
        if (items[index].past > flame->zoomed) {
            draw_frame(flame, index, area, theme);
        }
    }
    // Last, because it is drawn even where it is too narrow for a column of its own.
    draw_frame(flame, flame->selected, area, theme);
}
