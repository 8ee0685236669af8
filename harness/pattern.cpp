#include "pattern.hpp"

#include <algorithm>
#include <numeric>

#include "lifetime.hpp"

namespace harness {
namespace {

constexpr unsigned tag = 0b011U;
constexpr std::size_t index_period = 65521;  // a prime, so that a shift by a power of two shows

std::string described(Cell cell) {
    const auto bits = static_cast<unsigned>(cell);
    if (cell == guard_cell) {
        return "guard bytes";
    }
    if (bits >> 29U != tag) {
        return text("0x", std::hex, bits);
    }
    return text("rank ", (bits >> 24U) & 0x1fU, "'s data (round ", (bits >> 16U) & 0xffU, ", cell ",
                bits & 0xffffU, ')');
}

}  // namespace

Cell cell_of(int writer, int round, std::size_t index) {
    return static_cast<Cell>(tag << 29U | (static_cast<unsigned>(writer) & 0x1fU) << 24U |
                             (static_cast<unsigned>(round) & 0xffU) << 16U | index % index_period);
}

Cells pattern_of(int writer, std::size_t count, int round) {
    Cells cells(count);
    const Cell first = cell_of(writer, round, 0);
    Cell* next = cells.data();
    for (std::size_t start = 0; start < count; start += index_period) {
        std::iota(next + start, next + std::min(count, start + index_period), first);
    }
    return cells;
}

std::string first_difference(const Cells& actual, const Cells& expected) {
    if (actual.size() != expected.size()) {
        broken(text("the case compares ", actual.size(), " cells with ", expected.size()));
    }
    if (actual == expected) {
        return "";
    }
    const auto [found, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin());
    return text("rank ", world_rank(), " read ", described(*found), " in place of ", described(*wanted));
}

void expect_cells(const Cells& actual, const Cells& expected, const std::string& what, Facts facts) {
    if (const std::string difference = first_difference(actual, expected); !difference.empty()) {
        const Cell found = *std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
        facts.push_back({"found", static_cast<unsigned>(found) >> 29U == tag ? "other_cell" : "junk"});
        fail("wrong data", what.empty() ? difference : what + ": " + difference, facts);
    }
}

}  // namespace harness
