// What to do about a finding, as the dashboard says it: with keys in place of usetop's commands.
#pragma once

#include "ui/tui/view/scene.h"

void append_advice(Buffer *out, const Reading *finding, const Scene *scene);
