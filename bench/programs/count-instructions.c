// A plugin for qemu 7.2 that prints how many instructions a program has run. It is exact for one thread.

#include <inttypes.h>
#include <stdio.h>

// Debian ships no header for these.
struct block;
size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *, int operation, void *counter, uint64_t addend);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*)(uint64_t, struct block *));
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*)(uint64_t, void *), void *);
enum { ADD = 0 };

const int qemu_plugin_version = 1;
static uint64_t total;

static void on_translation(uint64_t plugin, struct block *block) {
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD, &total, qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t plugin, void *unused) {
    fprintf(stderr, "\n%" PRIu64 "\n", total);
}

int qemu_plugin_install(uint64_t plugin, const void *emulator, int count, char **arguments) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_atexit_cb(plugin, report, NULL);
    return 0;
}
