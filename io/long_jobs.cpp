// A job may repeat a call on files for weeks, and holds no more memory, descriptors or mappings for that.
#include <malloc.h>

#include <algorithm>

#include "steps.hpp"

namespace harness::files {
namespace {

// glibc counts the small blocks in a thread's cache as used, so that cache is filled first.
long bytes_in_use() {
    for (std::size_t size = 24; size <= 1032; size += 16) {
        void* volatile blocks[8];
        std::generate(std::begin(blocks), std::end(blocks), [&] { return std::malloc(size); });
        std::for_each(std::begin(blocks), std::end(blocks), std::free);
    }
#if __GLIBC_PREREQ(2, 33)
    const auto heap = mallinfo2();
#else
    const auto heap = mallinfo();
#endif
    return static_cast<long>(heap.uordblks + heap.hblkhd);
}

struct Routine {
    const char* name;
    void (*carry_out)(const File& file, const char* path);
};

void take_a_column(const File& file, const char* /*path*/) {
    const Datatype column(*element_named("int"), {{Combiner::resized, {{0}, {world_size()}}}});
    CHECKED(MPI_File_set_view(file, MPI_Offset{4} * world_rank(), MPI_INT, column, "native", MPI_INFO_NULL));
}

int column_of_cells[16];

void write_a_column(const File& file, const char* /*path*/) {
    CHECKED(MPI_File_write_at_all(file, 0, column_of_cells, 16, MPI_INT, MPI_STATUS_IGNORE));
}

void read_a_column(const File& file, const char* /*path*/) {
    CHECKED(MPI_File_read_at_all(file, 0, column_of_cells, 16, MPI_INT, MPI_STATUS_IGNORE));
}

void open_again(const File& /*file*/, const char* path) {
    MPI_File again = MPI_FILE_NULL;
    CHECKED(MPI_File_open(world(), path, MPI_MODE_RDWR, MPI_INFO_NULL, &again));
    CHECKED(MPI_File_close(&again));
}

TOPIC(LongJobs, one_of(Routine{"write", write_a_column}, Routine{"read", read_a_column},
                       Routine{"set_view", take_a_column}, Routine{"open", open_again}));

// A library may fill a pool at any moment, so what counts is the round in the middle.
CASE_P(LongJobs, HoldNoMoreWithEachCall, Needs().ranks(4)) {
    constexpr int calls = 8;
    constexpr int rounds = 7;
    constexpr long least_block = 24;
    const ScratchPath path(world());
    const File file(world(), path.c_str());
    take_a_column(file, nullptr);
    write_a_column(file, nullptr);
    const auto growth_in_a_round = [&](auto amount) {
        std::vector<long> growths(rounds);
        for (long& growth : growths) {
            const long before = amount();
            for (int call = 0; call < calls; ++call) {
                parameter().carry_out(file, path.c_str());
            }
            growth = amount() - before;
        }
        std::sort(growths.begin(), growths.end());
        return growths[rounds / 2];
    };
    const auto handles = [] {
        return static_cast<long>(names_in("/proc/self/fd").size() + mapped_segments().size());
    };
    if (const long growth = growth_in_a_round(handles); growth > 0) {
        fail("leak", text(calls, " calls leave ", growth, " descriptors or shared mappings"),
             {{"call", parameter().name}, {"problem", "descriptors_left"}});
    }
    if (const long growth = growth_in_a_round(bytes_in_use) / calls; growth >= least_block) {
        hazard("leak", text("each ", parameter().name, " leaves ", growth, " bytes on the heap"),
               {{"call", parameter().name}, {"problem", "grows"}});
    }
}

}  // namespace
}  // namespace harness::files
