#include "base/character_set.h"

#include "base/allocate.h"
#include "base/packed.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const char utf8_locale[] = "C.UTF-8";

#if defined STATIC_BUILD && defined __GLIBC__

// A static glibc would read the machine's locales, which another release wrote, and load the
// machine's libraries to convert them. It has no UTF-8 of its own, and no public way to be given
// one. So the linker's --wrap sends its search for a locale here.

// NOLINTBEGIN(bugprone-reserved-identifier)
void *_nl_intern_locale_data(int category, const void *bytes, size_t length);
void *__real__nl_find_locale(const char *path, size_t path_length, int category, const char **name);
typeof(__real__nl_find_locale) __wrap__nl_find_locale;

void *__wrap__nl_find_locale(const char *path, size_t path_length, int category, const char **name)
{
    static const unsigned char frame[] = {
#embed "src/base/utf8_types.zst"
    };
    static Packed utf8_types = {frame, sizeof frame};
    if (category == LC_CTYPE && strcmp(*name, utf8_locale) == 0) {
        size_t bytes = 0;
        const void *content = packed_content(&utf8_types, &bytes);
        return _nl_intern_locale_data(category, content, bytes);
    }
    const bool is_built_in = strcmp(*name, "C") == 0 || strcmp(*name, "POSIX") == 0;
    return is_built_in ? __real__nl_find_locale(path, path_length, category, name) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

#endif

static bool is_utf8_wanted(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t index = 0; index < LENGTH_OF(variables); index++) {
        const char *name = getenv(variables[index]);
        if (name != NULL && *name != '\0') {
            return strcasestr(name, "UTF-8") != NULL || strcasestr(name, "UTF8") != NULL;
        }
    }
    return false;
}

void character_set_adopt(void)
{
    if (setlocale(LC_CTYPE, "") == NULL && is_utf8_wanted()) {
        setlocale(LC_CTYPE, utf8_locale);
    }
}
