#include "files/wording.hpp"

#include <cstring>

#include "runtime/kernel.hpp"
#include "runtime/text.hpp"

namespace shim {
namespace {

void describe(const OpenFile& file, const Loss& loss, Text& sentence) {
    sentence << "rank " << loss.rank << " failed to " << loss.call << " ";
    if (loss.span.offset != unknown_offset) {
        sentence << "at offset " << loss.span.offset << " ";
    }
    sentence << "with errno " << loss.error << " (" << std::strerror(loss.error)
             << "), so data is missing from " << file.path;
}

}  // namespace

void say_once(OpenFile& file, const Loss& loss) {
    if (!file.has_spoken.exchange(true)) {
        const KeepErrno keep_errno;
        Text sentence;
        describe(file, loss, sentence);
        warn({sentence.c_str()});
    }
}

int error_code_for(OpenFile& file, const Loss& loss) {
    const int error_class = loss.error == ENOSPC   ? MPI_ERR_NO_SPACE
                            : loss.error == EDQUOT ? MPI_ERR_QUOTA
                                                   : MPI_ERR_IO;
    // MPICH garbles the string of a new code in a predefined class.
    if (!is_open_mpi) {
        return error_class;
    }
    // A code is never freed, so a file that fails again and again keeps to one.
    int code = file.error_code;
    int its_class = MPI_SUCCESS;
    REAL(Error_class)(code, &its_class);
    if (its_class != error_class && REAL(Add_error_code)(error_class, &code) != MPI_SUCCESS) {
        return error_class;
    }
    Text sentence;
    describe(file, loss, sentence);
    char message[MPI_MAX_ERROR_STRING] = {};
    std::memcpy(message, sentence.c_str(), std::min(sentence.size(), sizeof message - 1));
    REAL(Add_error_string)(code, message);
    return file.error_code = code;
}

}  // namespace shim
