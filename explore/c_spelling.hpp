// How single things are written in the standalone C program.
#pragma once

#include "facts.hpp"
#include "journal.hpp"
#include "program.hpp"

namespace explore {

using harness::mpi_name;

template <typename Items, typename Show>
std::string braced(const Items& items, Show show) {
    std::string list;
    for (const auto& item : items) {
        list += harness::text(list.empty() ? "" : ", ", show(item));
    }
    return '{' + list + '}';
}

// The call that makes the type, but for its last argument. T@ is the element's type.
std::string constructor_call(const Wrapping& wrapping, const std::string& inner);

}  // namespace explore
