#include "collectors/probes/symbols/image.h"

#include "collectors/probes/symbols/image_symbols.h"

#include <stdlib.h>

struct Image {
    ElfFile file;
    SymbolTable symbols;
    Dwarf_CFI *exception_frames; // .eh_frame, which stripping leaves in place
    Dwarf *dwarf;                // only for a file that has .debug_frame
};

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
    Image *image = NEW(Image);
    image->file = elf_file_read(descriptor);
    if (image->file.segments.count == 0) {
        image_free(image);
        return NULL;
    }
    image->exception_frames = dwarf_getcfi_elf(image->file.elf);
    if (needs_debug_frames(image->file.elf)) {
        image->dwarf = dwarf_begin_elf(image->file.elf, DWARF_C_READ, NULL);
    }
    image_symbols_read(&image->symbols, &image->file, place);
    elf_cntl(image->file.elf, ELF_C_FDDONE);
    return image;
}

void image_free(Image *image)
{
    if (image == NULL) {
        return;
    }
    dwarf_cfi_end(image->exception_frames);
    dwarf_end(image->dwarf);
    elf_file_close(&image->file);
    symbol_table_free(&image->symbols);
    free(image);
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
    const uint64_t address = image != NULL ? elf_file_address_of(&image->file, offset) : 0;
    if (address == 0) {
        return (ImageSite){"", offset};
    }
    ImageSite site = {"", address, rule_at(image, address)};
    const Symbol *symbol = symbol_table_find(&image->symbols, address);
    if (symbol != NULL) {
        site.symbol = symbol_name(&image->symbols, symbol);
        site.start = symbol->start;
    }
    return site;
}
