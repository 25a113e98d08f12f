#include "collectors/probes/symbols/image.h"

#include "collectors/probes/symbols/image_symbols.h"

#include <stdlib.h>

struct Image {
    ElfFile file;
    ImageSymbols symbols;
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
    symbol_table_free(&image->symbols.functions);
    free(image->symbols.variables.items);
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
    const Symbol *symbol = symbol_table_find(&image->symbols.functions, address);
    if (symbol != NULL) {
        site.symbol = symbol_name(&image->symbols.functions, symbol);
        site.start = symbol->start;
    }
    return site;
}

uint64_t image_variable(const Image *image, const char *name)
{
    const uint64_t hash = span_hash(span_of(name));
    for (size_t index = 0; image != NULL && index < image->symbols.variables.count; index++) {
        if (image->symbols.variables.items[index].name_hash == hash) {
            return image->symbols.variables.items[index].address;
        }
    }
    return 0;
}

uint64_t image_function(const Image *image, const char *name)
{
    for (size_t index = 0; image != NULL && index < image->symbols.functions.symbols.count;
         index++) {
        const Symbol *symbol = &image->symbols.functions.symbols.items[index];
        if (strcmp(symbol_name(&image->symbols.functions, symbol), name) == 0) {
            return symbol->start;
        }
    }
    return 0;
}

// A mapping begins at a page's boundary, and so may begin before its segment.
ImageExtent image_extent(const Image *image, uint64_t mapped_offset, uint64_t mapped_bytes)
{
    ImageExtent extent = {};
    for (size_t index = 0; image != NULL && index < image->file.segments.count; index++) {
        const GElf_Phdr *segment = &image->file.segments.items[index];
        if ((segment->p_flags & PF_X) != 0 && segment->p_offset < mapped_offset + mapped_bytes &&
            mapped_offset < segment->p_offset + segment->p_filesz) {
            extent.mapped_address = segment->p_vaddr - segment->p_offset + mapped_offset;
        } else if ((segment->p_flags & PF_W) != 0) {
            extent.data_start = segment->p_vaddr;
            extent.data_end = segment->p_vaddr + segment->p_memsz;
        }
    }
    extent.is_64_bit = image != NULL && image->file.header.e_ident[EI_CLASS] == ELFCLASS64;
    return extent;
}
