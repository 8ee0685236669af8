// What the catalogue in defects/ says of each mend. The build writes the table: see generated_headers.cmake.
#pragma once

#include "core/library.hpp"

namespace shim {

struct CatalogueEntry {
    std::string_view mend;  // empty for a defect that has none
    std::string_view defect;
    Releases releases;
};

inline constexpr CatalogueEntry catalogue[] = {
#include "cures.inc"
};

// Whether the release that this library is built for has a defect of this name, or one that a mend of this
// name cures.
constexpr bool is_catalogued(std::string_view defect_or_mend) {
    bool found = false;
    for (const CatalogueEntry& entry : catalogue) {
        found = found || ((entry.mend == defect_or_mend || entry.defect == defect_or_mend) &&
                          entry.releases.include(release));
    }
    return found;
}

// The defect that a mend cures in this release, or that a watch is named after. Empty if there are several.
constexpr std::string_view only_defect_of(std::string_view name) {
    std::string_view defect;
    for (const CatalogueEntry& entry : catalogue) {
        if ((entry.mend == name || entry.defect == name) && entry.releases.include(release)) {
            if (!defect.empty() && defect != entry.defect) {
                return {};
            }
            defect = entry.defect;
        }
    }
    return defect;
}

}  // namespace shim
