#include "collectors/probes/symbols/image.h"

#include "collectors/probes/symbols/image_symbols.h"

#include <stdlib.h>

struct Image {
    Elf *elf;
    ARRAY_OF(GElf_Phdr) segments;
    SymbolTable symbols;
    Dwarf_CFI *exception_frames; // .eh_frame, which stripping leaves in place
    Dwarf *dwarf;                // only for a file that has .debug_frame
};

static void read_segments(Image *image)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(image->elf, index, &segment) != NULL; index++) {
        if (segment.p_type == PT_LOAD) {
            ARRAY_PUSH(&image->segments, segment);
        }
    }
}

// Opening DWARF reads every debug section, so it is only done for a file that needs it. Go
// compresses those sections, and keeps frame pointers.
static bool needs_debug_frames(Elf *elf)
{
    GElf_Shdr header;
    return elf_section_named(elf, ".debug_frame", &header) != NULL &&
           (header.sh_flags & SHF_COMPRESSED) == 0;
}

Image *image_read(int descriptor, const ImagePlace *place)
{
    elf_version(EV_CURRENT);
    Image *image = NEW(Image);
    // Read, not mapped: a file that is overwritten later must not raise SIGBUS here.
    image->elf = elf_begin(descriptor, ELF_C_READ, NULL);
    read_segments(image);
    if (image->segments.count == 0) {
        image_free(image);
        return NULL;
    }
    image->exception_frames = dwarf_getcfi_elf(image->elf);
    if (needs_debug_frames(image->elf)) {
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    }
    image_symbols_read(&image->symbols, image->elf, descriptor, place);
    elf_cntl(image->elf, ELF_C_FDDONE);
    return image;
}

void image_free(Image *image)
{
    if (image == NULL) {
        return;
    }
    dwarf_cfi_end(image->exception_frames);
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    symbol_table_free(&image->symbols);
    free(image->segments.items);
    free(image);
}

static bool address_of(const Image *image, uint64_t offset, uint64_t *address)
{
    for (size_t index = 0; index < image->segments.count; index++) {
        const GElf_Phdr *segment = &image->segments.items[index];
        if (offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

static FrameRule *rule_at(const Image *image, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(image->exception_frames, address, &frame) != 0 &&
        dwarf_cfi_addrframe(dwarf_getcfi(image->dwarf), address, &frame) != 0) {
        return NULL;
    }
    FrameRule *rule = frame_rule_new(frame);
    free(frame);
    return rule;
}

ImageSite image_site(const Image *image, uint64_t offset)
{
    ImageSite site = {"", offset};
    if (image == NULL || !address_of(image, offset, &site.start)) {
        return site;
    }
    site.rule = rule_at(image, site.start);
    const Symbol *symbol = symbol_table_find(&image->symbols, site.start);
    if (symbol != NULL) {
        site.symbol = symbol_name(&image->symbols, symbol);
        site.start = symbol->start;
    }
    return site;
}
