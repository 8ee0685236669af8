#include "raw_window.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "lifetime.hpp"

namespace harness {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t guard_bytes = 64;
constexpr char guard = 0x2d;

}  // namespace

bool is_unserved(Flavor flavor) {
    const char* unserved = std::getenv("RMAGUARD_UNSERVED_FLAVORS");
    return unserved != nullptr && std::string(unserved).find(name_of(flavor)) != std::string::npos;
}

void require(Flavor flavor) {
    if (flavor == Flavor::shared && is_spread()) {
        unsupported("a shared window needs its ranks on one node");
    }
    if (is_unserved(flavor)) {
        unsupported(text("this configuration cannot make a window of flavor ", name_of(flavor)));
    }
}

Info::Info(const char* key, const char* value) {
    CHECKED(MPI_Info_create(&handle_));
    CHECKED(MPI_Info_set(handle_, key, value));
}

Info::~Info() { CHECKED(MPI_Info_free(&handle_)); }

// Pages that are never touched cost nothing, so a window may be huge.
void RawWindow::map_own_memory() {
    mapped_bytes_ = page_bytes + shape_.misalignment + shape_.bytes + guard_bytes;
    mapping_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping_ == MAP_FAILED) {
        broken(text("cannot map ", mapped_bytes_, " bytes"));
    }
    base_ = static_cast<char*>(mapping_) + page_bytes + shape_.misalignment;
    std::fill_n(base_ - guard_bytes, guard_bytes, guard);
    std::fill_n(base_ + shape_.bytes, guard_bytes, guard);
}

RawWindow::RawWindow(const Communicator& communicator, Flavor flavor, const Shape& shape)
    : communicator_(communicator), flavor_(flavor), shape_(shape) {
    require(flavor);
    if (is_own_memory()) {
        map_own_memory();
    }
    const auto bytes = static_cast<MPI_Aint>(shape.bytes);
    switch (flavor) {
        case Flavor::create:
            CHECKED(MPI_Win_create(base_, bytes, shape.unit, shape.info, communicator, &handle_));
            break;
        case Flavor::allocate:
            CHECKED(MPI_Win_allocate(bytes, shape.unit, shape.info, communicator, &base_, &handle_));
            break;
        case Flavor::shared:
            CHECKED(MPI_Win_allocate_shared(bytes, shape.unit, shape.info, communicator, &base_, &handle_));
            break;
        case Flavor::dynamic:
            CHECKED(MPI_Win_create_dynamic(shape.info, communicator, &handle_));
            break;
    }
    if (const std::string component = component_of(handle_); !component.empty()) {
        note("osc=" + component, {{"osc", component}});
    }
    CHECKED(MPI_Win_set_errhandler(handle_, MPI_ERRORS_RETURN));
    if (flavor == Flavor::dynamic) {
        if (bytes > 0) {
            CHECKED(MPI_Win_attach(handle_, base_, bytes));
        }
        MPI_Aint mine = 0;
        CHECKED(MPI_Get_address(base_, &mine));
        addresses_.resize(communicator.size());
        CHECKED(MPI_Allgather(&mine, 1, MPI_AINT, addresses_.data(), 1, MPI_AINT, communicator));
    }
}

RawWindow::~RawWindow() {
    if (!mpi_is_running()) {
        return;
    }
    if (flavor_ == Flavor::dynamic) {
        communicator_.barrier();  // Detaching is local, and another rank may still be at this memory.
        if (shape_.bytes > 0) {
            CHECKED(MPI_Win_detach(handle_, base_));
        }
    }
    CHECKED(MPI_Win_free(&handle_));
    if (handle_ != MPI_WIN_NULL) {
        fail("wrong data", "MPI_Win_free did not set the handle to MPI_WIN_NULL");
    }
    if (mapping_ == nullptr) {
        return;
    }
    for (const char* start : {base_ - guard_bytes, base_ + shape_.bytes}) {
        if (std::count(start, start + guard_bytes, guard) != guard_bytes) {
            fail("wrong data",
                 text("the guard bytes ", start < base_ ? "before" : "after", " rank ", world_rank(),
                      "'s window were overwritten"),
                 {{"problem", start < base_ ? "wrote_before" : "wrote_after"}});
        }
    }
    munmap(mapping_, mapped_bytes_);
}

MPI_Aint RawWindow::displacement(int target, std::size_t byte, int unit) const {
    const auto offset = static_cast<MPI_Aint>(byte);
    return flavor_ == Flavor::dynamic ? addresses_.at(target) + offset : offset / unit;
}

void RawWindow::fence(int assertion) const { CHECKED(MPI_Win_fence(assertion, handle_)); }

// Locking one's own window joins its public and private copies, in either memory model.
void RawWindow::settle() const {
    const int self = communicator_.rank();
    communicator_.barrier();
    CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, self, 0, handle_));
    CHECKED(MPI_Win_unlock(self, handle_));
    communicator_.barrier();
}

}  // namespace harness
