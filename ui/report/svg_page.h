// What every SVG page begins and ends with.
#pragma once

#include "base/buffer.h"

// It is as wide as the window. The style of text, #heading and .quiet is set already.
void svg_page_begin(Buffer *out, size_t height_pixels, const char *style, const char *title);
void svg_page_end(Buffer *out, const char *script);
