// A plugin whose faults the macros choose. NAME is its pass; PROPERTY is one more thing that the pass declares.

#include "heddle.h"

#ifndef REVISION
#define REVISION HEDDLE_REVISION
#endif
#ifndef KIND
#define KIND HEDDLE_PASS_KIND_FUNCTION
#endif
#ifndef PROPERTY
#define PROPERTY HELP
#endif
#ifndef TEXT
#define TEXT ""
#endif
#ifndef DEED
#define DEED
#endif

#define KEY(name) JOIN(HEDDLE_PROPERTY_KEY_, name)
#define JOIN(first, second) first##second

static const HeddleHost *host;

static void run(const void *data, HeddleRequest request, HeddleView *view) {
    (void)data, (void)request, (void)view;
    DEED;
}

const uint32_t heddle_plugin_revision = REVISION;

bool heddle_plugin_register(const HeddleRegistry *registry) {
    HeddleProperty properties[] = {
        {.key = HEDDLE_PROPERTY_KEY_STAGE, .number = HEDDLE_STAGE_START},
        {.key = KEY(PROPERTY), .text = HEDDLE_STR(TEXT)},
    };
    HeddlePassRecord pass = {.name = HEDDLE_STR(NAME), .kind = KIND, .properties = HEDDLE_SLICE(properties), .run = run};
    host = registry->host;
    registry->declare(registry->state, &pass);
    return true;
}
