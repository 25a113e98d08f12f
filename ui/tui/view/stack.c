#include "ui/tui/view/stack.h"

#include <assert.h>
#include <stdlib.h>

typedef struct ScreenView {
    const Screen *screen;
    View *view;
} ScreenView;

struct ViewStack {
    ARRAY_OF(ScreenView) screens;
    const Screen *shown;
    View *layers[1 + MAX_OVERLAYS]; // the shown screen's view, then the overlays
    size_t top;
};

ViewStack *views_new(void)
{
    return NEW(ViewStack);
}

static void close_view(View *view)
{
    if (view->close != NULL) {
        view->close(view);
    } else {
        free(view);
    }
}

static void close_overlays(ViewStack *stack)
{
    while (stack->top > 0) {
        close_view(stack->layers[stack->top--]);
    }
}

void views_free(ViewStack *stack)
{
    close_overlays(stack);
    for (size_t index = 0; index < stack->screens.count; index++) {
        close_view(stack->screens.items[index].view);
    }
    free(stack->screens.items);
    free(stack);
}

void views_add_screen(ViewStack *stack, const Screen *screen, View *view)
{
    ARRAY_PUSH(&stack->screens, (ScreenView){screen, view});
    if (stack->shown == NULL) {
        views_show_screen(stack, screen);
    }
}

View *views_of_screen(ViewStack *stack, const Screen *screen)
{
    size_t index = 0;
    while (stack->screens.items[index].screen != screen) {
        index++;
        assert(index < stack->screens.count);
    }
    return stack->screens.items[index].view;
}

const Screen *views_shown_screen(const ViewStack *stack)
{
    return stack->shown;
}

void views_show_screen(ViewStack *stack, const Screen *screen)
{
    close_overlays(stack);
    stack->shown = screen;
    stack->layers[0] = views_of_screen(stack, screen);
}

void overlay_open(const Input *input, View *view)
{
    ViewStack *stack = input->views;
    if (stack->top == MAX_OVERLAYS) {
        status_say(input->status, STYLE_WARNING, "Too many views are open. Escape closes one.");
        close_view(view);
        return;
    }
    stack->layers[++stack->top] = view;
}

void overlay_close(const Input *input, View *view)
{
    ViewStack *stack = input->views;
    size_t kept = 0;
    for (size_t index = 1; index <= stack->top; index++) {
        if (stack->layers[index] != view) {
            stack->layers[++kept] = stack->layers[index];
        }
    }
    stack->top = kept;
    close_view(view);
}

size_t views_overlay_count(const ViewStack *stack)
{
    return stack->top;
}

View *views_overlay(ViewStack *stack, size_t index)
{
    return stack->layers[1 + index];
}

View *views_top(ViewStack *stack)
{
    return stack->layers[stack->top];
}

const Reading *selected_task(const Input *input)
{
    for (size_t index = input->views->top + 1; index-- > 0;) {
        const View *view = input->views->layers[index];
        if (view->selected_task != NULL) {
            return view->selected_task(view, input->scene->sample);
        }
    }
    return NULL;
}

bool views_cover_footer(const ViewStack *stack)
{
    return stack->layers[stack->top]->placement == PLACE_FOOTER;
}

static size_t layer_of_body(const ViewStack *stack)
{
    size_t index = stack->top;
    while (stack->layers[index]->placement != PLACE_BODY) {
        index--;
    }
    return index;
}

void views_update(ViewStack *stack, Plan *plan, Area body, Area footer)
{
    View *view = stack->layers[layer_of_body(stack)];
    view->update(view, plan, body);
    if (views_cover_footer(stack)) {
        view = stack->layers[stack->top];
        view->update(view, plan, footer);
    }
    for (size_t index = 1; index <= stack->top; index++) {
        if (stack->layers[index]->want != NULL) {
            stack->layers[index]->want(stack->layers[index], &plan->wants);
        }
    }
}

void views_draw(const ViewStack *stack, const Scene *scene, Area body, Area footer)
{
    const View *view = stack->layers[layer_of_body(stack)];
    view->draw(view, scene, body);
    if (views_cover_footer(stack)) {
        view = stack->layers[stack->top];
        view->draw(view, scene, footer);
    }
}
