// Every key of the settings file: where its value goes, and how that is read and written.
#pragma once

#include "ui/settings/settings.h"

typedef struct ValueType {
    bool (*parse)(const char *text, void *value, Error *error);
    void (*append)(Buffer *out, const void *value); // NULL for SettingLines
} ValueType;

typedef struct SettingKey {
    const char *section;
    const char *name;
    const char *help;
    const ValueType *type;
    size_t offset; // in Settings
} SettingKey;

typedef ARRAY_OF(SettingKey) SettingKeys;

#define DASHBOARD_SECTION "dashboard"
#define CHECK_SECTION "check"
#define THRESHOLDS_SECTION "thresholds"

// Section by section. The caller frees the items.
SettingKeys all_setting_keys(void);
