#include "collectors/gpu/drm_cards.h"

#include "collectors/reading/kernel_files.h"
#include "tables/gpu.h"

#include <stdlib.h>

// NVML speaks for the first. The others only stand in for a GPU, and measure nothing.
static const char other_drivers[] = "nvidia virtio-pci virtio_gpu vmwgfx vgem vkms faux_driver";

void drm_cards_free(DrmCards *cards)
{
    for (size_t index = 0; index < cards->count; index++) {
        DrmCard *card = &cards->items[index];
        row_release(card->identity);
        free(card->device);
        free(card->hwmon);
        free(card->render_node);
    }
    free(cards->items);
    *cards = (DrmCards){};
}

// The first entry of DEVICE/FOLDER whose name begins so, or NULL. The caller frees it.
static char *entry_in(KernelFiles *files, const char *device, const char *folder,
                      const char *prefix)
{
    DIR *listing = kernel_open_directory(files, "%s/%s", device, folder);
    if (listing == NULL) {
        return NULL;
    }
    char *name = NULL;
    for (const struct dirent *entry; name == NULL && (entry = readdir(listing)) != NULL;) {
        name = span_starts_with(span_of(entry->d_name), prefix) ? copy_string(entry->d_name) : NULL;
    }
    closedir(listing);
    return name;
}

// A fact that both the device's uevent file and the end of a link give. Empty if it is unknown.
static Span read_fact(KernelFiles *files, const char *device, const char *key, const char *link)
{
    Span text;
    Span value;
    if (kernel_read(files, &text, "%s/uevent", device) && span_find_line(text, key, &value)) {
        return value;
    }
    const bool is_link = kernel_read_link(files, &text, "%s%s", device, link);
    return span_of(is_link ? basename(text.bytes) : "");
}

static Row *identify(KernelFiles *files, const char *device, const char *name, uint64_t number)
{
    const Span slot = read_fact(files, device, "PCI_SLOT_NAME=", "");
    Span rest = slot;
    uint64_t address = 0;
    const bool is_on_pci = take_pci_address(&rest, &address);
    Row *row = row_new(&gpu_table, (Key){is_on_pci ? address : FIRST_GPU_WITHOUT_ADDRESS + number});
    row_set_string(row, GPU_NAME, name);
    if (is_on_pci) {
        row_set_text(row, GPU_ADDRESS, slot);
    }
    const Span driver = read_fact(files, device, "DRIVER=", "/driver");
    if (driver.length > 0) {
        row_set_text(row, GPU_DRIVER, driver);
    }
    return row;
}

// A server's display chip is a card too, but it has no node for rendering.
static bool is_a_gpu(KernelFiles *files, const DrmCard *card)
{
    const char *known_driver = row_text(card->identity, GPU_DRIVER);
    const char *driver = known_driver != NULL ? known_driver : "?";
    return !span_lists(span_of(other_drivers), ' ', driver) &&
           (card->render_node != NULL || span_lists(span_of("i915 xe"), ' ', driver) ||
            kernel_path_exists(files, "%s/gpu_busy_percent", card->device));
}

static void add_card(DrmCards *cards, KernelFiles *files, const char *name, uint64_t number)
{
    DrmCard card = {.device = format_string("sys/class/drm/%s/device", name)};
    card.identity = identify(files, card.device, name, number);
    card.render_node = entry_in(files, card.device, "drm", "renderD");
    if (!is_a_gpu(files, &card)) {
        row_release(card.identity);
        free(card.render_node);
        free(card.device);
        return;
    }
    char *chip = entry_in(files, card.device, "hwmon", "hwmon");
    card.hwmon = chip != NULL ? format_string("%s/hwmon/%s", card.device, chip) : NULL;
    free(chip);
    ARRAY_PUSH(cards, card);
}

static void keep_rest(DrmCard *card, const DrmCards *earlier)
{
    for (size_t index = 0; index < earlier->count; index++) {
        if (key_equals(earlier->items[index].identity->key, card->identity->key)) {
            card->rest_end_nanoseconds = earlier->items[index].rest_end_nanoseconds;
            card->was_idle = earlier->items[index].was_idle;
        }
    }
}

void drm_cards_find(DrmCards *cards, KernelFiles *files)
{
    DrmCards found = {};
    DIR *listing = kernel_open_directory(files, "sys/class/drm");
    for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
        Span rest = span_of(entry->d_name);
        uint64_t number = 0;
        if (span_take_prefix(&rest, "card") && span_take_unsigned(&rest, &number) &&
            rest.length == 0) {
            add_card(&found, files, entry->d_name, number);
        }
    }
    if (listing != NULL) {
        closedir(listing);
    }
    for (size_t index = 0; index < found.count; index++) {
        keep_rest(&found.items[index], cards);
    }
    drm_cards_free(cards);
    *cards = found;
}
