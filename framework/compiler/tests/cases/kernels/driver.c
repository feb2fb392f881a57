/* Stands in for NVIDIA's driver. It checks how it is called, and "runs" `rotate_ids` by writing down what it was given. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint64_t range[4];
static int is_current, allocations;

int cuInit(unsigned flags) { return flags != 0; }
int cuGetErrorString(int status, const char **text) { *text = "refused by the stand-in"; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = 7; return ordinal != 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &is_current; return device != 7; }
int cuDevicePrimaryCtxRelease_v2(int device) { if (allocations != 0) abort(); return 0; }
int cuCtxSetCurrent(void *context) { is_current = context == &is_current; return 0; }
int cuCtxSynchronize(void) { return 0; }
int cuModuleLoadData(char **module, const char *text) { *module = strdup(text); return !is_current; }
int cuModuleUnload(char *module) { free(module); return 0; }
int cuModuleGetFunction(char **function, char *module, const char *name) { return !(*function = strstr(module, name)); }
int cuMemAlloc_v2(void **pointer, size_t size) { allocations++; return !(*pointer = malloc(size)); }
int cuMemFree_v2(void *pointer) { allocations--; free(pointer); return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }

int cuModuleGetGlobal_v2(void **pointer, size_t *size, char *module, const char *name) {
    *pointer = range;
    return !strstr(module, name);
}

int cuLaunchKernel(char *function, unsigned gx, unsigned gy, unsigned gz, unsigned lx, unsigned ly, unsigned lz,
                   unsigned shared, void *stream, void **args, void **extra) {
    uint32_t total = **(uint32_t **)args[1], offset = *(uint64_t *)args[2], rounds = *(uint32_t *)args[4];
    uint32_t seen[] = {gx, gy, gz, lx, ly, lz, shared, range[0], range[3], total, offset, rounds};
    memcpy(*(void **)args[0], seen, sizeof seen);
    return rounds == 0;
}
