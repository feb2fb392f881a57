/* Stands in for NVIDIA's driver. It checks how it is called, and "runs" `rotate_ids` by writing down what it was given. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t range[4];
static int primary, other, allocations, shared_limit = 48 << 10;
static _Thread_local void *contexts[8];
static _Thread_local int depth;

static int lacks_context(void) { return contexts[depth] != &primary; }

int cuInit(unsigned flags) { return flags != 0; }
int cuGetErrorString(int status, const char **text) { *text = "refused by the stand-in"; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = 7; return ordinal != 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &primary; return device != 7; }
int cuDevicePrimaryCtxRelease_v2(int device) { if (allocations != 0) abort(); return 0; }
int cuCtxCreate_v2(void **context, unsigned flags, int device) { contexts[++depth] = *context = &other; return 0; }
int cuCtxGetCurrent(void **context) { *context = contexts[depth]; return 0; }
int cuCtxPushCurrent_v2(void *context) { contexts[++depth] = context; return 0; }
int cuCtxPopCurrent_v2(void **context) { *context = contexts[depth--]; return 0; }
int cuCtxSynchronize(void) { return lacks_context(); }
int cuModuleUnload(char *module) { if (lacks_context()) abort(); free(module); return 0; }
int cuFuncSetAttribute(char *function, int attribute, int value) { shared_limit = value; return attribute != 8; }
int cuMemAlloc_v2(void **pointer, size_t size) { allocations++; return lacks_context() || !(*pointer = malloc(size)); }
int cuMemFree_v2(void *pointer) { allocations -= !lacks_context(); free(pointer); return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }

int cuModuleLoadDataEx(char **module, const char *text, unsigned count, int *options, void **values) {
    if (count == 2 && options[0] == 5 && options[1] == 6 && strstr(text, "huge"))
        return snprintf(values[0], (size_t)values[1], "ptxas error: Entry function uses too much shared data\n") > 0;
    *module = strdup(text);
    return lacks_context();
}

int cuModuleGetFunction(char **function, char *module, const char *name) {
    char entry[64];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    return !(*function = strstr(module, entry));
}

int cuModuleGetGlobal_v2(void **pointer, size_t *size, char *module, const char *name) {
    *pointer = range;
    return !strstr(module, name);
}

int cuLaunchKernel(char *function, unsigned gx, unsigned gy, unsigned gz, unsigned lx, unsigned ly, unsigned lz,
                   unsigned shared, void *stream, void **args, void **extra) {
    if (strncmp(function, ".entry rotate_ids(", 18) != 0)
        return shared > shared_limit;
    uint32_t total = **(uint32_t **)args[1], offset = *(uint64_t *)args[2], rounds = *(uint32_t *)args[4];
    uint32_t seen[] = {gx, gy, gz, lx, ly, lz, shared, range[0], range[3], total, offset, rounds};
    memcpy(*(void **)args[0], seen, sizeof seen);
    return rounds == 0;
}
