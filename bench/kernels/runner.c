/* runner MODULE (KERNEL JOB RESULT)...: runs kernels from a shared library or, if MODULE ends in .ptx, on the GPU.
 * One process runs many, since it takes long to start using a GPU.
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
    fclose(job);
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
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
        uint64_t start = now();
        launch(&range, args);
        best = least(best, now() - start);
    }
    return best;
}

/* Every argument of these functions is an integer or a pointer, and so is passed alike whatever its declared type. */
#define TRY(name, ...) ((int (*)())dlsym(driver, #name))(__VA_ARGS__)
#define CUDA(name, ...) require(TRY(name, __VA_ARGS__) == 0, #name)

static void *driver, *module, *started, *ended;

static void load_on_gpu(const char *path) {
    void *context;
    int device;
    require((driver = dlopen("libcuda.so.1", RTLD_NOW)) != NULL, "loading the NVIDIA driver");
    CUDA(cuInit, 0);
    CUDA(cuDeviceGet, &device, 0);
    CUDA(cuDevicePrimaryCtxRetain, &context, device);
    CUDA(cuCtxSetCurrent, context);
    CUDA(cuModuleLoad, &module, path);
    CUDA(cuEventCreate, &started, 0);
    CUDA(cuEventCreate, &ended, 0);
}

static uint64_t run_on_gpu(const char *path, const char *kernel) {
    void *function;
    if (!module)
        load_on_gpu(path);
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
        uint64_t *local = range.local;
        float milliseconds;
        CUDA(cuEventRecord, started, NULL);
        CUDA(cuLaunchKernel, function, groups(0), groups(1), groups(2), local[0], local[1], local[2], shared, NULL, args, NULL);
        CUDA(cuEventRecord, ended, NULL);
        CUDA(cuCtxSynchronize);
        CUDA(cuEventElapsedTime, &milliseconds, started, ended);
        best = least(best, 1e6 * milliseconds);
    }
    for (uint64_t i = 0; i < count; i++)
        if (kinds[i] == BUFFER)
            CUDA(cuMemcpyDtoH_v2, contents[i], pointers[i], sizes[i]);
    return best;
}

static void write_result(FILE *result, uint64_t time) {
    require(result && fwrite(&time, 8, 1, result), "writing");
    for (uint64_t i = 0; i < count; i++)
        require(kinds[i] != BUFFER || fwrite(contents[i], 1, sizes[i], result) == sizes[i], "writing");
    require(fclose(result) == 0, "writing");
}

int main(int argc, char **argv) {
    require(argc % 3 == 2, "understanding the command line");
    const char *extension = strrchr(argv[1], '.');
    for (char **job = argv + 2; *job; job += 3) {
        read_job(fopen(job[1], "rb"));
        uint64_t time = (extension && strcmp(extension, ".ptx") == 0 ? run_on_gpu : run_on_cpu)(argv[1], job[0]);
        write_result(fopen(job[2], "wb"), time);
    }
}
