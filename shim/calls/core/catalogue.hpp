// What the catalogue in defects/ says of each mend. scripts/update-docs writes the table.
#pragma once

#include "core/library.hpp"

namespace shim {

struct CatalogueEntry {
    std::string_view defect;
    std::string_view mends;  // separated by spaces
    Releases releases;
    int own_release = release;  // A vendor's family has its own numbers.

    constexpr bool holds() const { return releases.include(own_release); }

    constexpr bool names(std::string_view name) const {
        for (std::size_t start = 0, end = 0; start < mends.size(); start = end + 1) {
            end = std::min(mends.find(' ', start), mends.size());
            if (std::string_view(mends.data() + start, end - start) == name) {
                return true;
            }
        }
        return defect == name;
    }
};

inline constexpr CatalogueEntry catalogue[] = {
#include "core/catalogue.inc"
};

// Whether the release that this library is built for has a defect of this name, or one that a mend of this
// name cures.
constexpr bool is_catalogued(std::string_view defect_or_mend) {
    bool found = false;
    for (const CatalogueEntry& entry : catalogue) {
        found = found || (entry.holds() && entry.names(defect_or_mend));
    }
    return found;
}

// The defect that a mend cures in this release, or that a watch is named after. Empty if there are several.
// Where it cures none in this release, one that it cures in another.
constexpr std::string_view only_defect_of(std::string_view name) {
    std::string_view here;
    std::string_view elsewhere;
    for (const CatalogueEntry& entry : catalogue) {
        if (entry.names(name)) {
            if (entry.holds() && !here.empty() && here != entry.defect) {
                return {};
            }
            (entry.holds() ? here : elsewhere) = entry.defect;
        }
    }
    return here.empty() ? elsewhere : here;
}

// Whether `run` has chosen a mend for a defect that the table does not give this release. It then writes
// MEND@openmpi-4.1, since a shell may hold the names for several MPIs in the one variable.
inline bool is_added_for_this_release(std::string_view mend) {
    Text word;
    word << mend << (is_open_mpi ? "@openmpi-" : "@mpich-") << std::uint64_t{release / 10'000} << "."
         << std::uint64_t{release / 100 % 100};
    return spells_out("RMAGUARD_NEEDED", word.c_str());
}

}  // namespace shim
