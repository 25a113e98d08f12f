// The last line: a message, an overlay's hint, or the tabs.
#pragma once

#include "ui/tui/terminal/terminal.h"
#include "ui/tui/view/scene.h"
#include "ui/tui/view/status.h"
#include "ui/views/screens.h"

enum { MAX_TABS = 10 };

typedef enum Selected { SELECTED_NOTHING, SELECTED_TASK, SELECTED_OTHER } Selected;

typedef struct Tab {
    Area area;
    const Screen *screen;
    const char *title;
} Tab;

typedef struct Footer {
    Area line;
    const Status *status; // NULL unless it has something to say, which hides the rest
    const char *hint;     // NULL for none
    Area hint_area;
    Tab tabs[MAX_TABS];
    size_t tab_count;
    const Screen *shown;
} Footer;

// A `hint` takes the place of the tabs. Without one, the keys beside them follow what is selected.
void footer_place(Footer *footer, Area line, const Status *status, const char *hint,
                  const Screen *shown, const Scene *scene, Selected selected);
void footer_draw(const Footer *footer);
// A click on a tab or on one of the hints becomes its key. Any other key stays as it is.
KeyPress footer_key_for(const Footer *footer, KeyPress key);
