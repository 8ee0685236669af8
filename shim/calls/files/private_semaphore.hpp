#pragma once

#include "files/carried_over.hpp"
#include "runtime/text.hpp"

namespace shim {

bool wants_private_semaphores();

// One lives around MPI_File_open. Both ends are collective.
class PrivateSemaphore {
public:
    explicit PrivateSemaphore(MPI_Comm communicator);
    PrivateSemaphore(const PrivateSemaphore&) = delete;
    PrivateSemaphore& operator=(const PrivateSemaphore&) = delete;
    ~PrivateSemaphore();

private:
    MPI_Comm communicator_ = MPI_COMM_NULL;
    Text name_;
};

}  // namespace shim
