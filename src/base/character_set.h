// How this process reads and prints text beyond ASCII.
#pragma once

// Takes the character set of the user's locale, and nothing else of it. Where that is UTF-8, it
// does so even if the machine lacks the locale, as is usual over ssh. Before the first thread
// starts.
void character_set_adopt(void);
