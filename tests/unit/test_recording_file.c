#include "history/recording_file.h"
#include "tests/unit/support/expect.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

TEST(a_closed_file_is_free_although_somebody_still_refers_to_it)
{
    char path[] = "/tmp/usetop-XXXXXX";
    close(mkstemp(path));
    Error error;
    RecordingFile file = {};
    RecordingFile rival = {};
    assert_true(recording_file_open(&file, AT_FDCWD, path, path, &error));
    const bool has_rival_opened = recording_file_open(&rival, AT_FDCWD, path, path, &error);
    const int reference = dup(file.descriptor);
    recording_file_close(&file);
    const bool has_reopened = recording_file_open(&file, AT_FDCWD, path, path, &error);
    recording_file_close(&file);
    close(reference);
    unlink(path);
    assert_false(has_rival_opened);
    assert_true(has_reopened);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_closed_file_is_free_although_somebody_still_refers_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
