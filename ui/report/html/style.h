// The style sheet of a page, in pieces that end with NULL.
#pragma once

extern const char *const page_style[];
