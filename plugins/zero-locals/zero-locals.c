// A pass in plain C. It makes local variables start as zero, as clang's -ftrivial-auto-var-init=zero does.
//
//     heddle plugin header > heddle.h
//     cc -O2 -shared -fPIC -I. zero-locals.c -o zero-locals.so

#include "heddle.h"

static const HeddleHost *host;

static HeddleValue integer(HeddleView *view, unsigned bits, uint64_t number) {
    HeddleInst inst = {.opcode = HEDDLE_OPCODE_CONST, .ty = HEDDLE_TYPE_INT(bits), .imm = number};
    return host->constant(view, inst, (HeddleValueSlice){0});
}

// An edit may move the view's columns, so this reads through `view` each time and keeps no pointer into them.
static void clear_after(HeddleView *view, HeddleValue place, HeddleValue slot) {
    HeddleNode node = view->nodes.start[slot];
    if (node.inst.opcode != HEDDLE_OPCODE_ALLOCA || node.operands.len != 0)
        return;
    HeddleValue operands[] = {slot, integer(view, 8, 0), integer(view, 64, HEDDLE_ALLOCA_SIZE(node.inst))};
    HeddleInst clear = {.opcode = HEDDLE_OPCODE_MEM_SET, .imm = HEDDLE_ALLOCA_ALIGN_LOG2(node.inst)};
    host->insert(view, clear, (HeddleValueSlice)HEDDLE_SLICE(operands), HEDDLE_NONE, view->places.start[place].next);
    host->report(view, HEDDLE_REPORT_KIND_COUNT, 1, (HeddleStr)HEDDLE_STR("locals cleared"));
}

static void run(const void *data, HeddleRequest request, HeddleView *view) {
    (void)data;
    if (request != HEDDLE_REQUEST_RUN)
        return;
    for (HeddleValue value = 0, limit = view->nodes.len; value < limit && !view->fault; value++) {
        HeddleNode node = view->nodes.start[value];
        if (node.inst.opcode == HEDDLE_OPCODE_ALLOCA)
            clear_after(view, value, value);
        // A variable is undefined again each time that its scope is entered.
        if (node.inst.opcode == HEDDLE_OPCODE_LIFETIME_START)
            clear_after(view, value, view->operands.start[node.operands.start]);
    }
}

const uint32_t heddle_plugin_revision = HEDDLE_REVISION;

bool heddle_plugin_register(const HeddleRegistry *registry) {
    HeddleProperty properties[] = {
        {.key = HEDDLE_PROPERTY_KEY_HELP, .text = HEDDLE_STR("Makes local variables start as zero")},
        {.key = HEDDLE_PROPERTY_KEY_STAGE, .number = HEDDLE_STAGE_START},
        {.key = HEDDLE_PROPERTY_KEY_CACHEABLE},
    };
    HeddlePassRecord pass = {
        .name = HEDDLE_STR("zero-locals"),
        .kind = HEDDLE_PASS_KIND_FUNCTION,
        .properties = HEDDLE_SLICE(properties),
        .run = run,
    };
    host = registry->host;
    registry->declare(registry->state, &pass);
    return true;
}
