// The calls whose instructions shim_cost.py counts. Both ranks run every benchmark, and under callgrind each
// dumps its count.
#include <benchmark/benchmark.h>
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>

namespace {

constexpr int calls = 20'000;
int rank = 0;
alignas(16) char buffer[256];
alignas(16) char result[256];

enum class Flavor { allocate, create, shared };

MPI_Win make_window(Flavor flavor) {
    alignas(16) static char memory[256];
    MPI_Win window = MPI_WIN_NULL;
    void* base = nullptr;
    if (flavor == Flavor::create) {
        MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    } else {
        (flavor == Flavor::shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(
            sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    }
    return window;
}

enum class Who { rank_0_under_lock_all, rank_0 };

template <typename Call>
void add(const char* name, Flavor flavor, Who who, Call call) {
    const auto body = [=](benchmark::State& state) {
        MPI_Win window = make_window(flavor);
        const bool acts = rank == 0;
        if (who == Who::rank_0_under_lock_all) {
            MPI_Win_lock_all(0, window);
        }
        if (acts) {
            call(window);  // The first call finds its symbols.
        }
        CALLGRIND_ZERO_STATS;
        while (state.KeepRunning()) {
            if (acts) {
                call(window);
            }
        }
        CALLGRIND_DUMP_STATS_AT(name);
        MPI_Barrier(MPI_COMM_WORLD);
        if (who == Who::rank_0_under_lock_all) {
            MPI_Win_unlock_all(window);
        }
        MPI_Win_free(&window);
    };
    benchmark::RegisterBenchmark(name, body)->Iterations(calls);  // NOLINT: the library keeps it
}

template <typename Call>
void add_flushed(const char* name, Flavor flavor, Call call) {
    add(name, flavor, Who::rank_0_under_lock_all, [=](MPI_Win window) {
        call(window);
        MPI_Win_flush(1, window);
    });
}

auto accumulate(int count, MPI_Datatype type, MPI_Op op) {
    return [=](MPI_Win window) { MPI_Accumulate(buffer, count, type, 1, 0, count, type, op, window); };
}

auto fetch(MPI_Datatype type, MPI_Op op) {
    return [=](MPI_Win window) { MPI_Fetch_and_op(buffer, result, type, 1, 0, op, window); };
}

auto swap(MPI_Datatype type) {
    return [=](MPI_Win window) { MPI_Compare_and_swap(buffer, buffer + 8, result, type, 1, 0, window); };
}

void add_calls_that_need_no_mend() {
    const Flavor local = Flavor::allocate;
    add_flushed("plain/put_flush", local,
                [](MPI_Win window) { MPI_Put(buffer, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window); });
    add_flushed("plain/get_flush", local,
                [](MPI_Win window) { MPI_Get(result, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window); });
    add_flushed("plain/accumulate", local, accumulate(1, MPI_DOUBLE, MPI_SUM));
    add_flushed("plain/accumulate_created", Flavor::create, accumulate(1, MPI_INT, MPI_SUM));
    add_flushed("plain/accumulate_shared", Flavor::shared, accumulate(1, MPI_INT, MPI_SUM));
    add_flushed("plain/fetch_and_op", local, fetch(MPI_LONG, MPI_SUM));
    add_flushed("plain/get_accumulate", local, [](MPI_Win window) {
        MPI_Get_accumulate(buffer, 1, MPI_INT, result, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window);
    });
    add_flushed("plain/swap_32", local, swap(MPI_INT));
    add_flushed("plain/atomic_read", local, fetch(MPI_INT, MPI_NO_OP));
    add("plain/lock_and_unlock", local, Who::rank_0, [](MPI_Win window) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
        MPI_Win_unlock(1, window);
    });
    add("plain/unlink_refused", local, Who::rank_0, [](MPI_Win) { unlink("/proc/self"); });
    add("plain/unlink_missing", local, Who::rank_0, [](MPI_Win) { unlink("/nonexistent/results/run.out"); });
    add("plain/mkdir_existing", local, Who::rank_0, [](MPI_Win) { mkdir("/proc", 0700); });
    add("plain/mkdir_missing", local, Who::rank_0,
        [](MPI_Win) { mkdir("/nonexistent/results/run.d", 0700); });
}

// Each meets a defect on Debian's Open MPI or MPICH, and is counted while the job is observed.
void add_calls_that_meet_a_defect() {
    add_flushed("exposed/logical_and", Flavor::create, accumulate(1, MPI_INT, MPI_LAND));
    add_flushed("exposed/complex_sum", Flavor::create, accumulate(1, MPI_C_FLOAT_COMPLEX, MPI_SUM));
    add_flushed("exposed/unsigned_max", Flavor::create, accumulate(1, MPI_UNSIGNED, MPI_MAX));
    add_flushed("exposed/offset_max", Flavor::shared, accumulate(1, MPI_OFFSET, MPI_MAX));
}

// In KiB: the whole process, or only the mappings of files with this in their names.
long resident(const std::string& name) {
    std::ifstream maps("/proc/self/smaps");
    long sum = 0;
    bool counts = false;
    for (std::string line; std::getline(maps, line);) {
        if (line.find('-') < line.find(' ')) {
            counts = line.find(name) != std::string::npos;
        } else if (counts && line.rfind("Rss:", 0) == 0) {
            sum += std::stol(line.substr(4));
        }
    }
    return sum;
}

void show_memory() {
    long early = 0;
    for (int made = 0; made < 101'000; ++made) {
        early = made == 1000 ? resident("") : early;
        MPI_Win window = make_window(Flavor::allocate);
        MPI_Win_free(&window);
    }
    if (rank == 0) {
        std::cout << resident("librmaguard") << ' ' << resident("") - early << '\n';
    }
}

void show_memory_over_calls() {
    MPI_Win window = make_window(Flavor::create);
    MPI_Win_lock_all(0, window);
    long early = 0;
    for (int made = 0; made < 1'001'000 && rank == 0; ++made) {
        early = made == 1000 ? resident("") : early;
        accumulate(1, MPI_UNSIGNED, MPI_MAX)(window);
        MPI_Win_flush(1, window);
    }
    if (rank == 0) {
        std::cout << resident("") - early << '\n';
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

class Silence : public benchmark::BenchmarkReporter {
    bool ReportContext(const Context& /*context*/) override { return true; }
    void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void run_benchmarks(int argc, char** argv) {
    add_calls_that_need_no_mend();
    add_calls_that_meet_a_defect();
    benchmark::Initialize(&argc, argv);
    Silence silence;
    benchmark::RunSpecifiedBenchmarks(rank == 0 ? nullptr : &silence);
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const std::string mode = argc > 1 ? argv[1] : "empty";
    if (mode == "memory") {
        show_memory();
    } else if (mode == "calls") {
        show_memory_over_calls();
    } else if (mode != "empty") {
        run_benchmarks(argc, argv);
    }
    // A mark for strace.
    return access("teardown begins", F_OK) == 0 ? 1 : MPI_Finalize();
}
