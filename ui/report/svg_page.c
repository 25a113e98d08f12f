#include "ui/report/svg_page.h"

#include "ui/report/plain.h"

static const char common_style[] = "text { font: 12px system-ui, sans-serif; fill: #26221e; }\n"
                                   "#heading { font-size: 16px; font-weight: 600; }\n"
                                   ".quiet, .quiet text { fill: #6f6860; }\n";

void svg_page_begin(Buffer *out, size_t height_pixels, const char *style, const char *title)
{
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\">\n"
                  "<style>%s%s</style>\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"#fdfcfa\"/>\n"
                  "<text id=\"heading\" x=\"1%%\" y=\"26\">",
                  height_pixels, common_style, style);
    plain_append_markup(out, title);
    buffer_append_string(out, "</text>\n");
}

void svg_page_end(Buffer *out, const char *script)
{
    buffer_printf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
}
