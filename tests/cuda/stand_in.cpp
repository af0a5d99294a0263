// Stands in for NVIDIA's driver and for NVRTC, so that the CUDA back end can be tested without a card.
// It has two cards, whose memory is the host's. g++ compiles their kernels, and all work is done at once.
//
//     g++ -shared -fPIC -DLANES='"/path/to/lanes.h"' stand_in.cpp -o libcuda.so

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, INVALID_IMAGE = 200, INVALID_CONTEXT = 201, NOT_FOUND = 500 };
// The stream with this number says that a graph is capturing it.
const size_t CAPTURING = 0xCA;

static thread_local int contexts;
static pthread_mutex_t one_kernel = PTHREAD_MUTEX_INITIALIZER;

#define CALL(name, parameters, ...) extern "C" int name parameters { __VA_ARGS__; return SUCCESS; }
#define IN_CONTEXT(name, parameters, ...) CALL(name, parameters, if (!contexts) return INVALID_CONTEXT; __VA_ARGS__)

CALL(cuDriverGetVersion, (int* version), *version = 12080)
CALL(cuInit, (), )
CALL(cuDeviceGetCount, (int* count), *count = 2)
CALL(cuDeviceGet, (int* card, int ordinal), *card = ordinal)
CALL(cuDeviceGetName, (char* name, int room, int card), snprintf(name, room, "Stand-in %d", card))
CALL(cuDeviceGetPCIBusId, (char* address, int room, int card), snprintf(address, room, "FFFF:0%d:00.0", card))
CALL(cuDeviceGetUuid_v2, (char* uuid, int card), memset(uuid, card + 1, 16))
CALL(cuDeviceGetAttribute, (int* value, int which),
    switch (which) {
        case 5: *value = 0x7fffffff; break; // workgroups
        case 75: *value = 9; break; // compute capability
        case 76: *value = 0; break;
        default: return INVALID_VALUE;
    })
CALL(cuDevicePrimaryCtxRetain, (size_t* context), *context = 1)
CALL(cuCtxPushCurrent_v2, (), contexts++)
IN_CONTEXT(cuCtxPopCurrent_v2, (), contexts--)
IN_CONTEXT(cuCtxSynchronize, (), )

IN_CONTEXT(cuStreamCreate, (size_t* stream), *stream = 3)
IN_CONTEXT(cuStreamDestroy_v2, (), )
IN_CONTEXT(cuStreamQuery, (), )
IN_CONTEXT(cuStreamSynchronize, (), )
IN_CONTEXT(cuStreamIsCapturing, (size_t stream, int* status), *status = stream == CAPTURING)
// Its graphs are never destroyed.
IN_CONTEXT(cuStreamGetCaptureInfo_v2, (size_t stream, int* status), *status = stream == CAPTURING)
IN_CONTEXT(cuUserObjectCreate, (), )
IN_CONTEXT(cuGraphRetainUserObject, (), )
IN_CONTEXT(cuEventCreate, (void** event), *event = malloc(sizeof(timespec)))
IN_CONTEXT(cuEventDestroy_v2, (void* event), free(event))
IN_CONTEXT(cuEventRecord, (timespec* event), clock_gettime(CLOCK_MONOTONIC, event))
IN_CONTEXT(cuEventElapsedTime, (float* milliseconds, timespec* start, timespec* end),
    *milliseconds = 1e3 * (end->tv_sec - start->tv_sec) + 1e-6 * (end->tv_nsec - start->tv_nsec))

// New memory is not zeros, as on a card.
static void* allocated(size_t bytes) { return memset(aligned_alloc(256, (bytes + 255) / 256 * 256), 0xAB, bytes); }

IN_CONTEXT(cuMemGetInfo_v2, (size_t* spare, size_t* all), *spare = *all = 2ul << 30)
IN_CONTEXT(cuMemAlloc_v2, (void** start, size_t bytes), *start = allocated(bytes))
IN_CONTEXT(cuMemHostAlloc, (void** start, size_t bytes), *start = allocated(bytes))
IN_CONTEXT(cuMemFree_v2, (void* start), free(start))
IN_CONTEXT(cuMemFreeHost, (void* start), free(start))
IN_CONTEXT(cuMemHostRegister_v2, (), )
IN_CONTEXT(cuMemHostUnregister, (), )
IN_CONTEXT(cuMemsetD8Async, (void* to, char byte, size_t bytes), memset(to, byte, bytes))
IN_CONTEXT(cuMemcpyAsync, (void* to, void* from, size_t bytes), memcpy(to, from, bytes))
IN_CONTEXT(cuMemcpyDtoHAsync_v2, (void* to, void* from, size_t bytes), memcpy(to, from, bytes))
IN_CONTEXT(cuMemcpyHtoDAsync_v2, (void* to, void* from, size_t bytes), memcpy(to, from, bytes))

// Memory that can be exported is a file, and its handle is a descriptor.
CALL(cuMemGetAllocationGranularity, (size_t* granule), *granule = 2 << 20)
CALL(cuMemCreate, (size_t* handle, size_t bytes), *handle = memfd_create("card", MFD_CLOEXEC); ftruncate(*handle, bytes))
CALL(cuMemRelease, (size_t handle), close(handle))
CALL(cuMemExportToShareableHandle, (int* file, size_t handle), *file = dup(handle))
CALL(cuMemImportFromShareableHandle, (size_t* handle, size_t file), *handle = dup(file))
CALL(cuMemAddressReserve, (void** start, size_t bytes), *start = mmap(0, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
CALL(cuMemAddressFree, (void* start, size_t bytes), munmap(start, bytes))
CALL(cuMemMap, (void* start, size_t bytes, size_t, size_t handle), mmap(start, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, handle, 0))
CALL(cuMemSetAccess, (void* start, size_t bytes), mprotect(start, bytes, PROT_READ | PROT_WRITE))
CALL(cuMemUnmap, (void* start, size_t bytes), mprotect(start, bytes, PROT_NONE))

// An image is its length, and then a shared library. Each loading of it has its own variables.
struct Module { int file; void* library; };

IN_CONTEXT(cuModuleLoadData, (Module** module, size_t* image),
    char path[32];
    int file = memfd_create("module", MFD_CLOEXEC);
    write(file, image + 1, *image);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    *module = new Module{file, dlopen(path, RTLD_NOW)};
    if (!(*module)->library) return INVALID_IMAGE)
IN_CONTEXT(cuModuleUnload, (Module* module), dlclose(module->library); close(module->file); delete module)
IN_CONTEXT(cuModuleGetFunction, (void** function, Module* module, char* name),
    if (!dlsym(module->library, name)) return NOT_FOUND;
    *function = dlsym(module->library, "run"))
IN_CONTEXT(cuModuleGetGlobal_v2, (void** start, size_t* bytes, Module* module, char* name),
    Dl_info library;
    size_t* symbol;
    if (!(*start = dlsym(module->library, name))) return NOT_FOUND;
    dladdr1(*start, &library, (void**)&symbol, RTLD_DL_SYMENT);
    *bytes = symbol[2]) // st_size
IN_CONTEXT(cuLaunchKernelEx, (unsigned* grid, void (*run)(unsigned, unsigned, void**), void** arguments),
    pthread_mutex_lock(&one_kernel);
    run(grid[0], grid[1], arguments);
    pthread_mutex_unlock(&one_kernel))

// What C++ leaves undefined, such as an index past an array's end, stops the process.
#define COMPILE "g++ -xc++ -std=c++17 -w -shared -fPIC -fno-gnu-unique -ffp-contract=off " \
    "-fsanitize=bounds-strict,shift,signed-integer-overflow,integer-divide-by-zero,float-cast-overflow " \
    "-fsanitize-undefined-trap-on-error -include '" LANES "' - -o %s"

struct Program { char* code; size_t bytes; char path[32]; };

CALL(nvrtcVersion, (int* major, int* minor), *major = 12; *minor = 0)
CALL(nvrtcGetNumSupportedArchs, (int* count), *count = 1)
CALL(nvrtcGetSupportedArchs, (int* capabilities), *capabilities = 90)
CALL(nvrtcCreateProgram, (Program** program, char* code), *program = new Program{code, 0, "/tmp/kernel-XXXXXX"})
CALL(nvrtcDestroyProgram, (Program** program), unlink((*program)->path); delete *program)
CALL(nvrtcCompileProgram, (Program* program),
    char command[4096];
    close(mkstemp(program->path));
    snprintf(command, sizeof command, COMPILE, program->path);
    FILE* compiler = popen(command, "w");
    fprintf(compiler, "%s\nRUNNER\n", program->code);
    if (pclose(compiler)) return INVALID_VALUE)
CALL(nvrtcGetProgramLogSize, (Program*, size_t* bytes), *bytes = 0)
CALL(nvrtcGetProgramLog, (), )
CALL(nvrtcGetCUBINSize, (Program* program, size_t* bytes),
    int file = open(program->path, O_RDONLY);
    *bytes = sizeof(size_t) + (program->bytes = lseek(file, 0, SEEK_END));
    close(file))
CALL(nvrtcGetCUBIN, (Program* program, size_t* image),
    int file = open(program->path, O_RDONLY);
    read(file, image + 1, *image = program->bytes);
    close(file))
