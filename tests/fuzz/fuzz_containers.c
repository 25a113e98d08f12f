// A libFuzzer target for what container runtimes write. The input is taken as each of their files,
// and as a cgroup's path.
// Reaches: json_copy_string append_unescaped_unit
#include "collectors/containers/formats.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const Span text = {(const char *)data, size};
    ContainerNames names = {};
    char folder[PATH_MAX];
    names_from_docker_config(&names, text);
    names_from_bundle(&names, text);
    names_from_storage_list(&names, text, "id");
    names_from_conmon(&names, text);
    bundle_is_of_podman_pod(text);
    pod_from_podman_database(&names, text, "id");
    docker_folder_from_bundle(folder, text);
    assert(memchr(names.container, '\0', sizeof names.container) != NULL);

    const ContainerPlace place = container_place_of(text);
    if (place.container.text.length > 0) {
        Buffer name = {};
        container_append_plain_name(&name, place.container);
        buffer_free(&name);
    }
    return 0;
}
