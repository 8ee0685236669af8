// What the environment asks of the shim: which mends are on, and in what kind of process.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace shim {

// Whether a list such as "unique-names, Teardown_Gate" names the mend, or says "all".
bool list_names(std::string_view list, std::string_view mend);

// Removes a list's first word, which may be empty, and the separator behind it.
std::string_view take_word(std::string_view& list);

// Whether the typed word is one in a list of names, in any letter case and with _ for -.
bool is_one_of(std::string_view typed, std::string_view names);

// Whether the list in a variable has this very name, for which "all" does not do.
bool spells_out(const char* variable, std::string_view name);

// The first answer of a lambda, which must not change. Reading the environment takes a microsecond.
template <typename Question>
bool asked_once(Question ask) {
    enum { unknown, yes, no };
    static std::atomic<int> known{unknown};
    if (known.load(std::memory_order_relaxed) == unknown) {
        known = ask() ? yes : no;
    }
    return known.load(std::memory_order_relaxed) == yes;
}

// Under RMAGUARD_OBSERVE no mend is on.
bool only_observes();

bool is_on(std::string_view mend);

// For a mend that wraps MPI calls. `rmaguard run` lists in RMAGUARD_NEEDED those that this MPI needs.
bool is_needed(std::string_view mend);

// For a mend that can change a correct job, and so is off unless RMAGUARD_ENABLE names it.
bool is_opted_into(std::string_view mend);

// A variable that holds up to 9 digits, or else `fallback`.
std::uint64_t number_in(const char* variable, std::uint64_t fallback);

// The value of the first of these variables that is set, or null.
const char* first_set(std::initializer_list<const char*> variables);

// Null unless a launcher started this process, or one of its ancestors, as a rank.
const char* world_rank();

}  // namespace shim
