// What programs in Fortran bring to MPI: sections of arrays as buffers, and traps on floating-point errors.
#include <array>
#include <cfenv>
#include <numeric>

#include "companion.hpp"
#include "steps.hpp"

namespace harness::files {
namespace {

using Triplet = std::array<int, 3>;  // first, last and step, from 1 on

struct Section {
    const char* name;
    std::array<Triplet, 3> cut;

    // In an array of 8 by 6 by 4, in Fortran's order.
    std::vector<int> places() const {
        std::vector<int> found{0};
        int stride = 1;
        for (const int dimension : {0, 1, 2}) {
            const auto [first, last, step] = cut[dimension];
            std::vector<int> more;
            for (int index = first; (last - index) * step >= 0; index += step) {
                for (const int place : found) {
                    more.push_back(place + (index - 1) * stride);
                }
            }
            found = more;
            stride *= 8 - 2 * dimension;
        }
        return found;
    }
};

struct Binding {
    const char* name;
    const char* function;
    int act;
    const char* call;
};

TOPIC(ArraySections, one_of(Binding{"mpi_f08_write", "move_with_f08", 0, "write"},
                            Binding{"mpi_f08_read", "move_with_f08", 1, "read"},
                            Binding{"mpi_f08_put", "move_with_f08", 2, "put"},
                            Binding{"mpi_f08_get", "move_with_f08", 3, "get"},
                            Binding{"use_mpi_write", "move_with_module", 0, "write"},
                            Binding{"use_mpi_read", "move_with_module", 1, "read"}));

CASE_P(ArraySections, AreMovedInTheirOrder, Needs().ranks(4)) {
    using Move = int(int, int*, const Triplet*, int*, int, const char*, int);
    const Binding& binding = parameter();
    Move* const move = from_companion<Move>(companion_path("fortran", "mpi_f08"), binding.function);
    const ScratchPath scratch(world());
    const std::string path = text(scratch.c_str(), '.', world_rank());
    const bool fills_the_section = binding.act % 2 == 1;
    const FactScope facts(Facts{{"call", binding.call}, {"shape", "array_section"}});
    for (const Section& section : {Section{"interior", {{{2, 7, 1}, {2, 5, 1}, {2, 3, 1}}}},
                                   Section{"slab", {{{2, 7, 1}, {1, 6, 1}, {1, 4, 1}}}},
                                   Section{"face", {{{3, 3, 1}, {1, 6, 1}, {1, 4, 1}}}},
                                   Section{"comb", {{{1, 8, 2}, {1, 6, 1}, {1, 4, 1}}}},
                                   Section{"mirror", {{{8, 1, -1}, {6, 1, -1}, {1, 4, 3}}}}}) {
        const std::vector<int> places = section.places();
        const int count = static_cast<int>(places.size());
        constexpr int cells = 8 * 6 * 4;
        // The array is the middle third, so that a wrong step stays in this memory.
        std::vector<int> grid(std::size_t{3} * cells);
        std::vector<int> flat(count);
        std::iota(grid.begin(), grid.end(), 1);
        std::iota(flat.begin(), flat.end(), -cells);
        auto expected = std::pair(grid, flat);
        for (int index = 0; index < count; ++index) {
            int& in_grid = expected.first[cells + places[index]];
            fills_the_section ? in_grid = flat[index] : expected.second[index] = in_grid;
        }
        step(binding.call);
        const int code = move(binding.act, &grid[cells], section.cut.data(), flat.data(), count, path.data(),
                              static_cast<int>(path.size()));
        if (code == -1) {
            unsupported("this MPI does not promise sections in calls that complete later");
        }
        require_success(binding.call, code);
        if (std::pair(grid, flat) != expected) {
            fail("wrong data",
                 text("a ", binding.call, " of an array's ", section.name, " moves other elements"),
                 {{"problem", "misplaced"}});
        }
    }
}

// As gfortran's -ffpe-trap=invalid,zero,overflow sets them.
class Traps : Uncopied {
public:
    Traps() {
        std::feclearexcept(FE_ALL_EXCEPT);
        if (feenableexcept(trapped) == -1) {
            unsupported("this processor has no floating-point traps");
        }
    }
    ~Traps() { fedisableexcept(trapped); }

private:
    static constexpr int trapped = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
};

TOPIC(FloatingPointTraps, one_of(plain, strided));

CASE_P(FloatingPointTraps, DoNotSpringInCollectiveCalls, on_files()) {
    const FactScope facts(Facts{{"condition", "traps"}});
    const Traps traps;
    const Step views = view(each([](int rank) { return Part{Offset{400} * rank, 0, parameter().layout}; }));
    expect_to_follow_the_model(
        on_file_of(0, {views, writes(together, all({0, 6})), reads(together, all({0, 6}))}));
}

}  // namespace
}  // namespace harness::files
