// The fixed parts of an SVG flame graph.
#pragma once

extern const char flame_page_style[];
extern const char flame_page_controls[];
extern const char flame_page_script[];
