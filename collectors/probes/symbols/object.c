#include "collectors/probes/symbols/object.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "collectors/reading/maps_line.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct Object {
    char *name;
    int64_t modified_nanoseconds;
    Image *image;  // NULL when the file cannot be read
    KeyMap sites;  // by offset
    Object *older; // an earlier file with this inode, which some process may still map
};

// Closes the descriptor, which may be -1.
static Image *read_image(int descriptor, const char *path, pid_t id)
{
    if (descriptor < 0) {
        return NULL;
    }
    Image *image = image_read(descriptor, &(ImagePlace){id, path});
    close(descriptor);
    return image;
}

static void free_site(void *site)
{
    free((void *)((CodeSite *)site)->rule);
    free(site);
}

static void free_objects(void *latest)
{
    for (Object *object = latest, *older; object != NULL; object = older) {
        older = object->older;
        key_map_free(&object->sites, free_site);
        image_free(object->image);
        free(object->name);
        free(object);
    }
}

void object_set_free(ObjectSet *objects)
{
    key_map_free(&objects->by_inode, free_objects);
}

static Object *add_object(ObjectSet *objects, Key key, const char *path)
{
    Object *object = NEW(Object);
    Span name = span_of(basename(path));
    take_deleted_mark(&name);
    object->name = format_string("%.*s", (int)name.length, name.bytes);
    object->older = key_map_get(&objects->by_inode, key);
    key_map_put(&objects->by_inode, key, object);
    return object;
}

// Every process of one word size has the same vDSO, so usetop's own stands in for the target's.
static Object *vdso_object(ObjectSet *objects, const Mapping *mapping, pid_t pid)
{
    const uintptr_t own = getauxval(AT_SYSINFO_EHDR);
    const Key key = {.major = mapping->start > UINT32_MAX};
    Object *object = key_map_get(&objects->by_inode, key);
    if (object != NULL) {
        return object;
    }
    object = add_object(objects, key, mapping->path);
    const int descriptor = memfd_create("vdso", MFD_CLOEXEC);
    if (descriptor < 0) {
        return object;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
    const Buffer content = {(char *)own, (size_t)(mapping->end - mapping->start)};
    if ((own > UINT32_MAX) == key.major && buffer_write(&content, descriptor)) {
        object->image = read_image(descriptor, mapping->path, pid);
    } else {
        close(descriptor);
    }
    return object;
}

Object *object_of_mapping(ObjectSet *objects, const Mapping *mapping, pid_t pid)
{
    if (mapping->inode == 0) {
        return strcmp(mapping->path, "[vdso]") == 0 ? vdso_object(objects, mapping, pid) : NULL;
    }
    const Key key = {mapping->device, mapping->inode};
    Object *object = key_map_get(&objects->by_inode, key);
    const pid_t id = process_living_id(pid);
    OutsideFile file;
    if (!mapping_find_file(mapping, id, &file)) {
        return object != NULL ? object : add_object(objects, key, mapping->path);
    }
    // A program that is built again often gets the inode that it had.
    const int64_t modified = nanoseconds_from_timespec(file.status.st_mtim);
    if (object == NULL || object->modified_nanoseconds != modified) {
        object = add_object(objects, key, mapping->path);
        object->modified_nanoseconds = modified;
        object->image = read_image(outside_file_open(&file, ELF_TABLES), mapping->path, id);
    }
    close(file.handle);
    return object;
}

const char *object_name(const Object *object)
{
    return object->name;
}

const Image *object_image(const Object *object)
{
    return object->image;
}

CodeSite object_site(Object *object, FunctionSet *functions, uint64_t offset)
{
    CodeSite *site = key_map_get(&object->sites, (Key){offset});
    if (site != NULL) {
        return *site;
    }
    site = NEW(CodeSite);
    const ImageSite found = image_site(object->image, offset);
    site->rule = found.rule;
    if (found.symbol[0] != '\0') {
        site->function = function_of_symbol(functions, object->name, found.symbol);
    } else {
        char *place = format_string("%s+0x%" PRIx64, object->name, found.start);
        site->function = function_named(functions, FRAME_OF_USER, object->name, span_of(place));
        free(place);
    }
    key_map_put(&object->sites, (Key){offset}, site);
    return *site;
}
