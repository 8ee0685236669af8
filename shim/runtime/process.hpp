// What this process is: which rank of which job, and which program.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace shim {

// The value of the first of these variables that is set, or null.
const char* first_set(std::initializer_list<const char*> variables);

// Null unless a launcher started this process, or one of its ancestors, as a rank.
const char* world_rank();
const char* world_size();

// True also where no launcher says.
bool is_first_rank();

// The scheduler's, or else the launcher's. It may be null, as may the user's name.
const char* job_id();
const char* user_name();

std::string_view host_name();
std::string_view executable();

// What an interpreter such as Python was told to run: a whole path, or a module. Otherwise it is empty.
std::string_view script();

// The digest of the name that a launcher's store has, once a rank has overheard it.
inline std::atomic<std::uint64_t> key_of_store{0};

// A number that all ranks of one launch work out alike, with no message. Another launch gets another.
std::uint64_t key_of_launch();

}  // namespace shim
