// The mends, one file each. hooks.cpp shows where each one acts.
#pragma once

#include <sys/types.h>

#include <atomic>

#include "runtime/text.hpp"

namespace shim {

// unique_names.cpp: the name under which to create the segment that Open MPI would call `path`.
class UniqueName {
public:
    explicit UniqueName(const char* path);
    UniqueName(const UniqueName&) = delete;
    UniqueName& operator=(const UniqueName&) = delete;
    ~UniqueName();

    const char* c_str() const { return name_; }

private:
    const char* name_;
    int folder_ = -1;  // Closing it ends the claim on the name.
    Text unique_;
};

// tolerate_enoent.cpp: whether an unlink of `path` that failed with ENOENT counts as done.
bool tolerate_enoent(const char* path);
inline std::atomic<bool> has_made_a_segment{false};  // as a rank has, and a launcher has not

// teardown_gate.cpp
void enter_gate(const char* created_segment);
void pass_gate(const char* unlinked_path);
inline std::atomic<void*> gate{nullptr};  // Null while there is none to pass.

// early_unlink.cpp. Each `descriptor` is an opal_shmem_ds_t.
void open_roll(const void* descriptor, const char* created_segment);
void sign_roll(const void* descriptor);
bool was_unlinked_early(const void* descriptor);

// session_parents.cpp: makes a directory for which mkdir has failed with ENOENT.
bool make_with_parents(const char* path, mode_t mode, int (*mkdir)(const char*, mode_t));

// comma_free_tmpdir.cpp
const char* comma_free(const char* temporary_directory);

// retry_fallocate.cpp: whether to repeat a posix_fallocate that was interrupted.
bool retry_fallocate(int descriptor);

// observe.cpp. `observe` counts a call that meets a defect of a mend, if that is on or only observes.
void observe(std::string_view mend, std::string_view defect, std::string_view words, const char* path);
void observe_creation(const char* path);
void observe_missing(const char* path_that_could_not_be_unlinked);

// typed_names.cpp
void check_typed_names();

// raise_descriptor_limit.cpp
void set_descriptor_limit_of_rank();

}  // namespace shim
