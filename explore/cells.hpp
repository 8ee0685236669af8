// Elements in memory. In a transcript, each store and each comparison becomes a statement.
#pragma once

#include <cstdlib>
#include <memory>

#include "model.hpp"

namespace explore {

// The name of the type in a transcript, which gets its definition and that of differ_NAME.
std::string c_name_of(const ElementType& type);

struct Cells {
    const ElementType& type;
    Spelled<char*> base{};
    int first = 0;  // elements between the base and cell 0

    Spelled<char*> at(int cell) const {
        const std::ptrdiff_t elements = first + cell;
        return spelled(base.value + elements * type.extent, base.in_c,
                       elements == 0 ? "" : " + " + std::to_string(elements));
    }

    Value load(int cell) const { return type.load(at(cell).value); }
    void store(int from, const std::vector<Value>& values) const;
    void fill(int from, int end, Value value) const;

    // Says how they differ from those that are certain, or nothing. `what` is as in "its window".
    std::string difference(int from, const Certain& wanted, const char* what) const;
};

// Cells of its own, with guards on both sides. All start as the window's filler.
class Buffer : public Cells {
public:
    static constexpr int guards = 4;

    // If `on_page` is not 0, that cell starts a page.
    Buffer(const Window& window, const char* stem, int cells, int skipped = 0, int on_page = 0);

private:
    std::unique_ptr<char, void (*)(void*)> bytes_{nullptr, std::free};
};

}  // namespace explore
