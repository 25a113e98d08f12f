// The screens, of which one is on show, and the overlays above it. The stack owns their views.
#pragma once

#include "ui/tui/view/view.h"
#include "ui/views/screens.h"

enum { MAX_OVERLAYS = 8 };

ViewStack *views_new(void);
void views_free(ViewStack *stack);

// The first one added is on show.
void views_add_screen(ViewStack *stack, const Screen *screen, View *view);
View *views_of_screen(ViewStack *stack, const Screen *screen);
const Screen *views_shown_screen(const ViewStack *stack);
// Closes every overlay.
void views_show_screen(ViewStack *stack, const Screen *screen);

// A view may close itself while it takes a key, if it then touches nothing of its own.
void overlay_open(const Input *input, View *view);
void overlay_close(const Input *input, View *view);
size_t views_overlay_count(const ViewStack *stack);
// From the lowest, which is 0.
View *views_overlay(ViewStack *stack, size_t index);
View *views_top(ViewStack *stack);

// The selected process or thread of the view on show, or NULL.
const Reading *selected_task(const Input *input);

// Whether a view takes the footer's line.
bool views_cover_footer(const ViewStack *stack);
void views_update(ViewStack *stack, Plan *plan, Area body, Area footer);
void views_draw(const ViewStack *stack, const Scene *scene, Area body, Area footer);
