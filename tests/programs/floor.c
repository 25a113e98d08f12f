// Asks the kernel each second what a monitor has to, and does nothing with the answers. It prints a
// line after each round.
//   floor LIST     each line is a file to read, or the id of a process whose CPU clock to ask
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LIFE_SECONDS = 600,
    MOST_KEPT_OPEN = 2000, // as in usetop
    MOST_QUESTIONS = 100000,
    READ_BYTES = 4096,
};

typedef struct Question {
    char *path;     // NULL for a clock
    int descriptor; // -1 where it is opened each time
    clockid_t clock;
} Question;

static Question question_from(const char *line)
{
    Question question = {.descriptor = -1};
    if (line[0] != '/') {
        clock_getcpuclockid((pid_t)strtol(line, NULL, 10), &question.clock);
        return question;
    }
    question.path = strndup(line, strcspn(line, "\n"));
    if (question.path == NULL) {
        err(1, "strndup");
    }
    question.descriptor = open(question.path, O_RDONLY);
    if (question.descriptor >= MOST_KEPT_OPEN) {
        close(question.descriptor);
        question.descriptor = -1;
    }
    return question;
}

static void read_whole(int descriptor)
{
    char text[READ_BYTES];
    for (off_t offset = 0; pread(descriptor, text, sizeof text, offset) == READ_BYTES;) {
        offset += READ_BYTES;
    }
}

static void ask(const Question *question)
{
    if (question->path == NULL) {
        clock_gettime(question->clock, &(struct timespec){});
    } else if (question->descriptor >= 0) {
        read_whole(question->descriptor);
    } else {
        const int descriptor = open(question->path, O_RDONLY);
        if (descriptor >= 0) {
            read_whole(descriptor);
            close(descriptor);
        }
    }
}

int main(int count, char *words[])
{
    FILE *list = count == 2 ? fopen(words[1], "r") : NULL;
    if (list == NULL) {
        errx(2, "usage: floor LIST");
    }
    static Question questions[MOST_QUESTIONS];
    size_t question_count = 0;
    for (char line[READ_BYTES];
         question_count < MOST_QUESTIONS && fgets(line, sizeof line, list) != NULL;) {
        questions[question_count++] = question_from(line);
    }
    fclose(list);
    for (int round = 0; round < LIFE_SECONDS; round++) {
        for (size_t index = 0; index < question_count; index++) {
            ask(&questions[index]);
        }
        puts("asked");
        fflush(stdout);
        sleep(1);
    }
    return 0;
}
