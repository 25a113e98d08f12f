// The mouse's buttons and wheel arrive as keys with a place.
#pragma once

#include "ui/tui/terminal/terminal.h"

static inline bool is_pointing_at(KeyPress key, Area area)
{
    return key.x >= area.x && key.x < area.x + area.width && key.y >= area.y &&
           key.y < area.y + area.height;
}

static inline bool is_click_on(KeyPress key, Area area)
{
    return key_is(key, "Click") && is_pointing_at(key, area);
}
