#include "collectors/storage/backing.h"

void backing_free(Backing *backing)
{
    mounts_free(&backing->mounts);
    key_map_free(&backing->by_point, NULL);
}

void backing_refresh(Backing *backing, const Collection *collection)
{
    Collection aside = *collection; // The disks are fine without a mount list.
    if (!mounts_refresh(&backing->mounts, &aside)) {
        return;
    }
    key_map_free(&backing->by_point, NULL);
    for (size_t index = 0; index < backing->mounts.list.count; index++) {
        Mount *mount = &backing->mounts.list.items[index];
        if (!mount->is_hidden) {
            key_map_put(&backing->by_point, (Key){span_hash(span_of(mount->point))}, mount);
        }
    }
}

const Mount *backing_mount(const Backing *backing, const char *path)
{
    size_t length = strlen(path);
    for (const char *slash; (slash = memrchr(path, '/', length)) != NULL;) {
        length = (size_t)(slash - path);
        const Span folder = {path, length > 0 ? length : 1};
        const Mount *mount = key_map_get(&backing->by_point, (Key){span_hash(folder)});
        if (mount != NULL) {
            return mount;
        }
    }
    return NULL;
}
