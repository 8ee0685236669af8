#include "files/current_call.hpp"

#include <cstring>

namespace shim {

void record_failure_of_call(MPI_Status* status) {
    if (shows_failure_in(status) && !only_observes()) {
        record_short_status(*current_call.known_file, current_call.failure, *status);
    } else {
        record_loss(*current_call.known_file, current_call.failure, Trace::none);
    }
}

// MPICH frees the handle during a close, and loses no error there.
Owner::Owner(int descriptor)
    : file(is_in_a_call() && (is_open_mpi || current_call.step != Step::close) ? current_call.file()
                                                                               : nullptr) {
    is_current_call = file != nullptr && file->is_behind(descriptor);
    if (!is_current_call) {
        file = open_file_with(descriptor);
    }
}

void Owner::note_failure(const char* call, int error, const Span& lost) const {
    if (is_current_call) {
        current_call.failure.add(loss_in(*file, call, error, lost));
        current_call.has_failed_on_own_data = current_call.is_on_own_data;
    } else if (file != nullptr) {
        record_loss(*file, loss_in(*file, call, error, lost), Trace::none);
    }
}

void Owner::note_success(const Span& written, const void* source) const {
    if (is_current_call) {
        current_call.failure.make_good(written);
    }
    if (file != nullptr) {
        const bool is_plain =
            is_current_call && (current_call.is_on_own_data || source == current_call.buffer);
        strike_rewritten(*file, written, !is_plain);
    }
}

Loss loss_in(const OpenFile& file, const char* call, int error, const Span& lost) {
    Loss loss{error, file.rank, lost, {}};
    std::strncpy(loss.call, call, sizeof loss.call - 1);
    return loss;
}

}  // namespace shim
