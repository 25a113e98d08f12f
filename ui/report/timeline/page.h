// The fixed parts of an SVG timeline.
#pragma once

extern const char timeline_page_style[];
extern const char timeline_page_legend[];
extern const char timeline_page_script[];
