// The ranks write their rows of two chunked datasets of parallel HDF5 collectively, as in
// https://forum.hdfgroup.org/t/crash-when-writing-parallel-compressed-chunks/6186
#include <dlfcn.h>

#include <fstream>
#include <set>

#include "harness.hpp"
#include "hdf5/module.hpp"
#include "segments.hpp"

namespace harness {
namespace {

struct ChunkShape {
    const char* name;
    int width;
    int chunks;
    int cache_divisor;
};

struct Choice {
    const char* name;
    bool is_made;
};

std::set<std::string> mpi_libraries() {
    std::set<std::string> paths;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (line.find("/libmpi.so") != std::string::npos || line.find("/libmpich.so") != std::string::npos) {
            paths.insert(line.substr(line.find('/')));
        }
    }
    return paths;
}

void* hdf5_module() {
    const char* path = std::getenv("RMAGUARD_HDF5_MODULE");
    if (path == nullptr) {
        unsupported("this installation has no parallel HDF5; --hdf5 PREFIX names one");
    }
    static const std::set<std::string> own_mpi = mpi_libraries();
    step("loading HDF5");
    void* module = dlopen(path, RTLD_LAZY);
    if (mpi_libraries() != own_mpi) {
        broken("this HDF5 was built for another MPI");
    }
    if (module == nullptr) {
        broken(text("HDF5 cannot be loaded: ", dlerror()));
    }
    return module;
}

#define FROM_MODULE(function) reinterpret_cast<decltype(&(function))>(dlsym(hdf5_module(), #function))

using Datasets = std::tuple<ChunkShape, Choice, Choice>;

void write_datasets(const Datasets& parameters) {
    const auto& [shape, deflate, order] = parameters;
    const std::string release = FROM_MODULE(rmaguard_hdf5_release)();
    if (deflate.is_made && release.find("deflate") == std::string::npos) {
        unsupported("this HDF5 has no deflate filter");
    }
    const std::string version = release.substr(0, release.find(' '));
    note("HDF5 " + version, {{"hdf5", version}});
    const ScratchPath path(world());
    File(world(), path.c_str()).close();  // It notes the back end.
    const auto failed = [](const char* call, const char* causes) {
        fail("error", text(call, " failed: "), {{"in_call", call}}, causes);
        abandon_launch();
    };
    const auto differs = [](const char* detail) { fail("wrong data", detail); };
    FROM_MODULE(rmaguard_hdf5_write)
    ({path.c_str(), shape.width, shape.chunks, shape.cache_divisor, deflate.is_made, order.is_made, step,
      failed, differs});
}

constexpr Choice plain{"plain", false};
constexpr Choice deflated{"deflate", true};
constexpr Choice created_first{"created_first", false};
constexpr Choice interleaved{"interleaved", true};

// The smallest that still fail. The report's many chunks do by filling the metadata cache.
constexpr ChunkShape few_chunks{"few", 16, 32, 1};
constexpr ChunkShape many_chunks{"many", 1, 1024, 32};

TOPIC(Hdf5Chunks,
      one_of(Datasets{few_chunks, plain, interleaved}, Datasets{few_chunks, deflated, created_first},
             Datasets{few_chunks, deflated, interleaved}, Datasets{many_chunks, plain, created_first},
             Datasets{many_chunks, plain, interleaved}));

CASE_P(Hdf5Chunks, AreWrittenCollectively, Needs().ranks(2).across("io")) { write_datasets(parameter()); }

CASE(Hdf5CompressedChunks, AreWrittenCollectively, Needs().ranks(2).fully_across("io").own_job()) {
    start_mpi();
    write_datasets({many_chunks, deflated, created_first});
}

TOPIC(Hdf5ChunksAsReported,
      combined(one_of(ChunkShape{"few", 32768, 32, 1}, ChunkShape{"many", 256, 16384, 1},
                      ChunkShape{"half_as_many", 256, 8192, 1}),
               one_of(plain, deflated), one_of(created_first, interleaved)));

CASE_P(Hdf5ChunksAsReported, AreWrittenCollectively, Needs().ranks(4).across("io").own_job().full()) {
    start_mpi();
    const Turn turn = require_memory(std::size_t{6} << 30U);
    const LongStep long_step;
    write_datasets(parameter());
}

}  // namespace
}  // namespace harness
