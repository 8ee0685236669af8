#include "handles.hpp"

#include <algorithm>
#include <utility>

#include "lifetime.hpp"
#include "outcomes.hpp"

namespace explore {
namespace {

MPI_Info hints_for(const Window& window) {
    MPI_Info info = MPI_INFO_NULL;
    if (window.hinted) {
        CHECKED(MPI_Info_create(&info));
        for (const std::string& key : window.hints()) {
            CHECKED(MPI_Info_set(info, key.c_str(), "true"));
        }
    }
    return info;
}

}  // namespace

// The allocator aligns to 16 bytes, and so do 16 cells. It leaves the pages of a long lead untouched.
Buffer::Buffer(const Window& window, int cells, int skipped, int on_page)
    : type_(window.element()),
      cells_(cells),
      start_(static_cast<std::ptrdiff_t>(16 + skipped) * type_.extent),
      bytes_(static_cast<char*>(
                 std::calloc(16 + skipped + cells + 16 + (on_page != 0 ? page : 0), type_.extent)),
             std::free) {
    if (!bytes_) {
        harness::broken("no memory is left for a buffer");
    }
    start_ +=
        on_page != 0 ? page - static_cast<int>(reinterpret_cast<std::uintptr_t>(at(on_page)) % page) : 0;
    const Value filler = filler_of(window);
    for (int cell = -guards; cell < cells + guards; ++cell) {
        store(cell, filler);
    }
}

LiveWindow::LiveWindow(const Program& program, int number)
    : shape_(program.windows[number]),
      cells_(shape_.cells_of(harness::world_rank())),
      members_(members_of(shape_.division, program.ranks, harness::world_rank())),
      own_memory_(shape_, shape_.brings_memory() ? cells_ : 0,
                  shape_.brings_memory() ? shape_.skew + shape_.lead : 0, shape_.split),
      base_(shape_.brings_memory() ? own_memory_.at(-shape_.lead) : nullptr),
      addresses_(members_.size()) {
    const int rank = harness::world_rank();
    if (shape_.division == Division::duplicate) {
        CHECKED(MPI_Comm_dup(MPI_COMM_WORLD, &communicator_));
    } else if (shape_.division != Division::world) {
        const int color = is_member() ? members_[0] : MPI_UNDEFINED;
        CHECKED(MPI_Comm_split(MPI_COMM_WORLD, color, rank_of(rank), &communicator_));
    }
    if (is_member()) {
        create(rank);
        CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank_of(rank), 0, handle_));
        for (int cell = 0; cell < cells_; ++cell) {
            shape_.element().store(address_of(cell), first_value(program, number, rank, cell));
        }
        CHECKED(MPI_Win_unlock(rank_of(rank), handle_));
    }
    CHECKED(MPI_Barrier(MPI_COMM_WORLD));
}

void LiveWindow::create(int rank) {
    const MPI_Aint bytes = static_cast<MPI_Aint>(shape_.lead + cells_) * type_.extent;
    const int unit = shape_.counts_bytes(rank) ? 1 : type_.extent;
    MPI_Info info = hints_for(shape_);
    if (shape_.flavor == Flavor::allocate) {
        CHECKED(MPI_Win_allocate(bytes, unit, info, communicator_, &base_, &handle_));
    } else if (shape_.flavor == Flavor::shared) {
        CHECKED(MPI_Win_allocate_shared(bytes, unit, info, communicator_, &base_, &handle_));
    } else if (shape_.flavor == Flavor::create) {
        CHECKED(MPI_Win_create(base_, bytes, unit, info, communicator_, &handle_));
    } else {
        CHECKED(MPI_Win_create_dynamic(info, communicator_, &handle_));
    }
    if (shape_.hinted) {
        CHECKED(MPI_Info_free(&info));
    }
    CHECKED(MPI_Win_set_errhandler(handle_, MPI_ERRORS_RETURN));
    if (shape_.flavor == Flavor::dynamic) {
        for (const auto& [start, size] : regions()) {
            CHECKED(MPI_Win_attach(handle_, start, size));
        }
        MPI_Aint address = 0;
        CHECKED(MPI_Get_address(base_, &address));
        CHECKED(MPI_Allgather(&address, 1, MPI_AINT, addresses_.data(), 1, MPI_AINT, communicator_));
    }
}

std::vector<std::pair<char*, MPI_Aint>> LiveWindow::regions() const {
    char* const middle = address_of(shape_.split != 0 ? std::min(shape_.split, cells_) : cells_);
    std::vector<std::pair<char*, MPI_Aint>> found;
    for (const auto& [start, end] : {std::pair{base_, middle}, {middle, address_of(cells_)}}) {
        if (start != end) {
            found.emplace_back(start, end - start);
        }
    }
    return found;
}

LiveWindow::~LiveWindow() {
    if (!is_member()) {
        return;
    }
    if (shape_.flavor == Flavor::dynamic) {
        CHECKED(MPI_Barrier(communicator_));
        for (const auto& region : regions()) {
            CHECKED(MPI_Win_detach(handle_, region.first));
        }
    }
    CHECKED(MPI_Win_free(&handle_));
    if (communicator_ != MPI_COMM_WORLD) {
        CHECKED(MPI_Comm_free(&communicator_));
    }
}

bool LiveWindow::answers_for_null() const {
    const auto part_of = [&](int rank) {
        std::pair<MPI_Aint, void*> part;
        int unit = 0;
        CHECKED(MPI_Win_shared_query(handle_, rank, &part.first, &unit, &part.second));
        return part;
    };
    const int first = first_with_memory(shape_, members_);
    return first < 0 ? part_of(MPI_PROC_NULL).first == 0 : part_of(MPI_PROC_NULL) == part_of(first);
}

std::optional<std::pair<int, Value>> LiveWindow::peek() const {
    std::optional<std::pair<int, Value>> found;
    if (const int next = rank_of(harness::world_rank()) + 1; next < static_cast<int>(members_.size())) {
        CHECKED(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, handle_));
        CHECKED(MPI_Win_sync(handle_));
        found.emplace(members_[next], load(shape_.cells));
        CHECKED(MPI_Win_unlock(next, handle_));
    }
    CHECKED(MPI_Barrier(communicator_));
    return found;
}

int LiveWindow::rank_of(int world_rank) const {
    if (world_rank == null_target) {
        return MPI_PROC_NULL;
    }
    return static_cast<int>(std::find(members_.begin(), members_.end(), world_rank) - members_.begin());
}

MPI_Aint LiveWindow::displacement_of(int world_rank, int cell) const {
    if (world_rank == null_target) {
        return cell;
    }
    return addresses_[rank_of(world_rank)] +
           static_cast<MPI_Aint>(shape_.lead + cell) *
               (shape_.counts_bytes(world_rank) ? shape_.element().extent : 1);
}

}  // namespace explore
