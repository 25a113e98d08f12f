#include "ui/tui/overlays/prompt.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_ANSWER_CHARACTERS = 1024 };

typedef struct Prompt {
    View view;
    Question question;
    void *state;
    char *label;
    wchar_t answer[MAX_ANSWER_CHARACTERS + 1];
    size_t length;
    size_t cursor;
    Error error;
    const char *remark; // NULL for none
} Prompt;

typedef struct AnswerText {
    char text[MAX_ANSWER_CHARACTERS * MB_LEN_MAX + 1];
} AnswerText;

static const char *encode(const Prompt *prompt, size_t from, size_t to, AnswerText *storage)
{
    const wchar_t *characters = prompt->answer + from;
    const size_t length =
        wcsnrtombs(storage->text, &characters, to - from, sizeof storage->text - 1, &(mbstate_t){});
    storage->text[length < sizeof storage->text ? length : 0] = '\0';
    return storage->text;
}

// On the line above the answer, with a pointer at the place.
static void draw_fault(Area line, int place_x, const char *message)
{
    line.y--;
    area_clear(line);
    Area before = take_left(&line, place_x - line.x);
    put_symbol(&line, STYLE_WARNING, symbols()->falling);
    take_left(&line, 1);
    take_right(&before, 1);
    if (text_columns(message) <= line.width) {
        put_text(&line, STYLE_WARNING, message);
    } else if (text_columns(message) <= before.width) {
        put_right(&before, STYLE_WARNING, message);
    } else if (line.y > 0) {
        const Area above = {line.canvas, before.x, line.y - 1, line.x + line.width - before.x, 1};
        area_clear(above);
        put_text((Area[]){above}, STYLE_WARNING, message);
    }
}

static void update(View *view, Plan *plan, Area)
{
    Prompt *prompt = (Prompt *)view;
    if (prompt->question.remark != NULL) {
        AnswerText storage;
        const char *text = encode(prompt, 0, prompt->length, &storage);
        prompt->remark = prompt->question.remark(prompt->state, plan->list, text);
    }
}

static void draw(const View *view, const Scene *, Area line)
{
    const Prompt *prompt = (const Prompt *)view;
    const Question *question = &prompt->question;
    const Area whole = line;
    put_format(&line, STYLE_ACCENT, "%s ", prompt->label);
    size_t first = 0;
    while (first < prompt->cursor &&
           wcswidth(prompt->answer + first, prompt->cursor - first) > line.width - 2) {
        first++;
    }
    AnswerText storage;
    const size_t after = MIN(prompt->cursor + 1, prompt->length);
    put_text(&line, STYLE_PLAIN, encode(prompt, first, prompt->cursor, &storage));
    const int cursor_x = line.x;
    put_text(&line, STYLE_SELECTED,
             after > prompt->cursor ? encode(prompt, prompt->cursor, after, &storage) : " ");
    put_text(&line, STYLE_PLAIN, encode(prompt, after, prompt->length, &storage));
    take_left(&line, 1);
    const char *error = prompt->error.message;
    if (*error != '\0' && question->fault_offset != NULL && whole.y > 0) {
        draw_fault(whole, cursor_x, error);
    } else if (*error != '\0') {
        put_text(&line, STYLE_WARNING, error);
    } else if (prompt->remark != NULL) {
        put_text(&line, STYLE_FAINT, prompt->remark);
    }
}

static void erase_between(Prompt *prompt, size_t from, size_t to)
{
    wmemmove(prompt->answer + from, prompt->answer + to, prompt->length - to);
    prompt->length -= to - from;
    prompt->cursor = from;
}

static void insert(Prompt *prompt, wchar_t character)
{
    if (prompt->length < MAX_ANSWER_CHARACTERS) {
        wchar_t *place = prompt->answer + prompt->cursor;
        wmemmove(place + 1, place, prompt->length++ - prompt->cursor++);
        *place = character;
    }
}

static void edit(Prompt *prompt, KeyPress key)
{
    const size_t left = prompt->cursor - (prompt->cursor > 0);
    const size_t right = MIN(prompt->cursor + 1, prompt->length);
    if (key.character != 0) {
        insert(prompt, key.character);
    } else if (key_is(key, "Backspace")) {
        erase_between(prompt, left, prompt->cursor);
    } else if (key_is(key, "Delete")) {
        erase_between(prompt, prompt->cursor, right);
    } else if (key_is(key, "Ctrl-U")) {
        erase_between(prompt, 0, prompt->cursor);
    } else if (key_is(key, "Left")) {
        prompt->cursor = left;
    } else if (key_is(key, "Right")) {
        prompt->cursor = right;
    } else if (key_is(key, "Home") || key_is(key, "Ctrl-A")) {
        prompt->cursor = 0;
    } else if (key_is(key, "End") || key_is(key, "Ctrl-E")) {
        prompt->cursor = prompt->length;
    }
}

static bool take_key(View *view, const Input *input)
{
    const KeyPress key = input->key;
    Prompt *prompt = (Prompt *)view;
    const Question *question = &prompt->question;
    prompt->error.message[0] = '\0';
    if (question->take_key != NULL && question->take_key(prompt->state, input)) {
        return true;
    }
    edit(prompt, key);
    AnswerText storage;
    const char *text = encode(prompt, 0, prompt->length, &storage);
    if (key_is(key, "Enter")) {
        if (question->accept(prompt->state, input, text, &prompt->error)) {
            overlay_close(input, view);
        } else if (question->fault_offset != NULL) {
            const size_t place =
                mbsnrtowcs(NULL, &text, question->fault_offset(prompt->state), 0, &(mbstate_t){});
            prompt->cursor = MIN(place, prompt->length);
        }
    } else if (key_is(key, "Escape")) {
        if (question->cancel != NULL) {
            question->cancel(prompt->state, input);
        }
        overlay_close(input, view);
    } else if (question->change != NULL) {
        question->change(prompt->state, input, text);
    }
    return true;
}

static void close_prompt(View *view)
{
    free(((Prompt *)view)->label);
    free(view);
}

void prompt_open(void *state, const Input *input, const Question *question)
{
    Prompt *prompt = NEW(Prompt);
    prompt->view = (View){PLACE_FOOTER, update, draw, take_key, .close = close_prompt};
    prompt->question = *question;
    prompt->state = state;
    prompt->label = copy_string(question->label);
    if (question->initial != NULL) {
        const size_t length = mbstowcs(prompt->answer, question->initial, MAX_ANSWER_CHARACTERS);
        prompt->length = prompt->cursor = length <= MAX_ANSWER_CHARACTERS ? length : 0;
    }
    overlay_open(input, &prompt->view);
}
