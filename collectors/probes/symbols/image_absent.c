// Without elfutils no file can be read, so user code goes by its addresses.
#include "collectors/probes/symbols/image.h"

#ifndef HAVE_ELFUTILS

Image *image_read(int, const ImagePlace *)
{
    return NULL;
}

void image_free(Image *)
{
}

ImageSite image_site(const Image *, uint64_t offset)
{
    return (ImageSite){"", offset};
}

uint64_t image_variable(const Image *, const char *)
{
    return 0;
}

uint64_t image_function(const Image *, const char *)
{
    return 0;
}

ImageExtent image_extent(const Image *, uint64_t, uint64_t)
{
    return (ImageExtent){};
}

#endif
