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

#endif
