/* runner MODULE KERNEL JOB RESULT: runs one kernel from a shared library or, if MODULE ends in .ptx, on the GPU.
 *
 * JOB holds a heddle_range, a number of runs and a number of arguments; then each argument's kind, size and bytes.
 * RESULT gets the least time that a run took, in nanoseconds, and then the bytes of each buffer. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "launch.h"

enum { VALUE, BUFFER, LOCAL, MAX_ARGUMENTS = 64, PAGE = 4096 };

static heddle_range range;
static uint64_t runs, count, kinds[MAX_ARGUMENTS], sizes[MAX_ARGUMENTS], pointers[MAX_ARGUMENTS];
static char *contents[MAX_ARGUMENTS];
static void *args[MAX_ARGUMENTS];

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "runner: %s failed\n", what);
        exit(1);
    }
}

/* Ends at a page that cannot be touched, and starts near another, so that a stray lane faults. */
static char *allocate(uint64_t size) {
    uint64_t room = (size + PAGE - 1) / PAGE * PAGE;
    char *pages = mmap(NULL, room + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED && mprotect(pages + PAGE, room, PROT_READ | PROT_WRITE) == 0, "allocating");
    return pages + PAGE + room - size;
}

static void read_job(FILE *job) {
    require(job && fread(&range, sizeof range, 1, job) && fread(&runs, 8, 1, job) && fread(&count, 8, 1, job), "reading");
    require(count <= MAX_ARGUMENTS, "holding the arguments");
    for (uint64_t i = 0; i < count; i++) {
        require(fread(&kinds[i], 8, 1, job) && fread(&sizes[i], 8, 1, job), "reading");
        contents[i] = allocate(sizes[i]);
        require(kinds[i] == LOCAL || fread(contents[i], 1, sizes[i], job) == sizes[i], "reading");
        pointers[i] = (uint64_t)contents[i];
        args[i] = kinds[i] == VALUE ? (void *)contents[i] : &pointers[i];
    }
}

static uint64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static uint64_t least(uint64_t first, uint64_t second) {
    return first < second ? first : second;
}

static uint64_t groups(int dimension) {
    return (range.global[dimension] + range.local[dimension] - 1) / range.local[dimension];
}

static uint64_t run_on_cpu(const char *path, const char *kernel) {
    char name[256];
    snprintf(name, sizeof name, "%s_launch", kernel);
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL, library ? "" : dlerror());
    launcher *launch = (launcher *)dlsym(library, name);
    require(launch != NULL, "finding the kernel");
    range.group_count = groups(0) * groups(1) * groups(2);
    uint64_t best = UINT64_MAX;
    for (uint64_t run = 0; run < runs; run++) {
        uint64_t start = now(CLOCK_THREAD_CPUTIME_ID);
        launch(&range, args);
        best = least(best, now(CLOCK_THREAD_CPUTIME_ID) - start);
    }
    return best;
}

/* Every argument of these functions is an integer or a pointer, and so is passed alike whatever its declared type. */
#define TRY(name, ...) ((int (*)())dlsym(driver, #name))(__VA_ARGS__)
#define CUDA(name, ...) require(TRY(name, __VA_ARGS__) == 0, #name)

static uint64_t run_on_gpu(const char *path, const char *kernel) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *module, *function;
    require(driver != NULL, "loading the NVIDIA driver");
    int device;
    CUDA(cuInit, 0);
    CUDA(cuDeviceGet, &device, 0);
    CUDA(cuDevicePrimaryCtxRetain, &context, device);
    CUDA(cuCtxSetCurrent, context);
    CUDA(cuModuleLoad, &module, path);
    CUDA(cuModuleGetFunction, &function, module, kernel);
    uint64_t variable, shared = 0, best = UINT64_MAX;
    uint64_t settings[] = {range.offset[0], range.offset[1], range.offset[2], range.dimensions};
    /* Clang's PTX has no such variable. */
    if (TRY(cuModuleGetGlobal_v2, &variable, NULL, module, "heddle_range") == 0)
        CUDA(cuMemcpyHtoD_v2, variable, settings, sizeof settings);
    for (uint64_t i = 0; i < count; i++) {
        if (kinds[i] == BUFFER) {
            CUDA(cuMemAlloc_v2, &pointers[i], sizes[i] + 1);
            CUDA(cuMemcpyHtoD_v2, pointers[i], contents[i], sizes[i]);
        } else if (kinds[i] == LOCAL) {
            pointers[i] = shared;
            shared += (sizes[i] + 127) / 128 * 128;
        }
    }
    for (uint64_t run = 0; run < runs; run++) {
        uint64_t start = now(CLOCK_MONOTONIC), *local = range.local;
        CUDA(cuLaunchKernel, function, groups(0), groups(1), groups(2), local[0], local[1], local[2], shared, NULL, args, NULL);
        CUDA(cuCtxSynchronize);
        best = least(best, now(CLOCK_MONOTONIC) - start);
    }
    for (uint64_t i = 0; i < count; i++)
        if (kinds[i] == BUFFER)
            CUDA(cuMemcpyDtoH_v2, contents[i], pointers[i], sizes[i]);
    return best;
}

int main(int argc, char **argv) {
    require(argc == 5, "understanding the command line");
    read_job(fopen(argv[3], "rb"));
    const char *extension = strrchr(argv[1], '.');
    uint64_t time = (extension && strcmp(extension, ".ptx") == 0 ? run_on_gpu : run_on_cpu)(argv[1], argv[2]);
    FILE *result = fopen(argv[4], "wb");
    require(result && fwrite(&time, 8, 1, result), "writing");
    for (uint64_t i = 0; i < count; i++)
        require(kinds[i] != BUFFER || fwrite(contents[i], 1, sizes[i], result) == sizes[i], "writing");
    return fclose(result) != 0;
}
