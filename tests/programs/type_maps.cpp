// Prints the offsets that the model gives each layout of the cases, for so many cells.
#include <cstdio>
#include <cstdlib>

#include "../../harness/type_maps.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../../osc/layouts.hpp"

int main(int /*argc*/, char** argv) {
    for (const harness::Layout& layout : harness::layouts_of(std::atoi(argv[1]))) {
        std::printf("%s", layout.name);
        for (const long offset : layout.offsets()) {
            std::printf(" %ld", offset);
        }
        std::puts("");
    }
}
