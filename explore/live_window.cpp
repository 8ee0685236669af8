#include "live_window.hpp"

#include <algorithm>

namespace explore {

using harness::is_transcribing, harness::quoted, harness::text;

LiveWindow::LiveWindow(const Program& program, int number, int rank)
    : program_(program), number_(number), rank_(rank) {
    if (shape_.division == Division::duplicate) {
        CALL(MPI_Comm_dup, SPELLED(MPI_COMM_WORLD), into(communicator_, "MPI_Comm", "comm"));
    } else if (shape_.division != Division::world) {
        CALL(MPI_Comm_split, SPELLED(MPI_COMM_WORLD),
             is_member() ? spelled(members_[0]) : SPELLED(MPI_UNDEFINED), rank_of(rank),
             into(communicator_, "MPI_Comm", "comm"));
    }
    if (is_member()) {
        create();
        std::vector<Value> values(count_);
        for (int cell = 0; cell < count_; ++cell) {
            values[cell] = first_value(program, number, rank, cell);
        }
        CALL(MPI_Win_lock, SPELLED(MPI_LOCK_EXCLUSIVE), rank_of(rank), 0, *this);
        cells_.store(0, values);
        CALL(MPI_Win_unlock, rank_of(rank), *this);
    }
    CALL(MPI_Barrier, SPELLED(MPI_COMM_WORLD));
}

void LiveWindow::create() {
    const int extent = shape_.element().extent;
    const MPI_Aint bytes = static_cast<MPI_Aint>(shape_.lead + count_) * extent;
    const int unit = shape_.counts_bytes(rank_) ? 1 : extent;
    Spelled<MPI_Info> info = SPELLED(MPI_INFO_NULL);
    if (shape_.hinted) {
        CALL(MPI_Info_create, into(info, "MPI_Info", "info"));
        for (const std::string& key : shape_.hints()) {
            CALL(MPI_Info_set, info, quoted(key.c_str()), quoted("true"));
        }
    }
    if (shape_.brings_memory()) {
        cells_.base =
            own_memory_.emplace(shape_, "memory", count_, shape_.skew + shape_.lead, shape_.split).base;
        cells_.first = own_memory_->first;
    }
    const auto base = [&] { return into(cells_.base, c_name_of(shape_.element()), "*base"); };
    const auto handle = into(*this, "MPI_Win", "window");
    if (shape_.flavor == Flavor::allocate) {
        CALL(MPI_Win_allocate, bytes, unit, info, communicator_, base(), handle);
    } else if (shape_.flavor == Flavor::shared) {
        CALL(MPI_Win_allocate_shared, bytes, unit, info, communicator_, base(), handle);
    } else if (shape_.flavor == Flavor::create) {
        CALL(MPI_Win_create, cells_.at(-shape_.lead), bytes, unit, info, communicator_, handle);
    } else {
        CALL(MPI_Win_create_dynamic, info, communicator_, handle);
    }
    if (shape_.hinted) {
        CALL(MPI_Info_free, address_of(info));
    }
    if (!is_transcribing()) {
        CHECKED(MPI_Win_set_errhandler(value, MPI_ERRORS_RETURN));
    }
    if (shape_.flavor == Flavor::dynamic) {
        for (const auto& [start, end] : regions()) {
            CALL(MPI_Win_attach, *this, cells_.at(start), static_cast<MPI_Aint>(end - start) * extent);
        }
        Spelled<MPI_Aint> own;
        addresses_.in_c = harness::declare("MPI_Aint", "addresses", "[ranks]");
        CALL(MPI_Get_address, cells_.at(-shape_.lead), into(own, "MPI_Aint", "own"));
        CALL(MPI_Allgather, address_of(own), 1, SPELLED(MPI_AINT),
             spelled(addresses_.value.data(), addresses_.in_c), 1, SPELLED(MPI_AINT), communicator_);
    }
}

std::vector<std::pair<int, int>> LiveWindow::regions() const {
    const int middle = shape_.split != 0 ? std::min(shape_.split, count_) : count_;
    std::vector<std::pair<int, int>> found;
    for (const auto& region : {std::pair{-shape_.lead, middle}, {middle, count_}}) {
        found.insert(found.end(), region.first != region.second ? 1 : 0, region);
    }
    return found;
}

LiveWindow::~LiveWindow() {
    if (!is_member()) {
        return;
    }
    if (shape_.flavor == Flavor::dynamic) {
        barrier();
        for (const auto& region : regions()) {
            CALL(MPI_Win_detach, *this, cells_.at(region.first));
        }
    }
    CALL(MPI_Win_free, address_of(*this));
    if (shape_.division != Division::world) {
        CALL(MPI_Comm_free, address_of(communicator_));
    }
}

std::string LiveWindow::fault() const {
    if (shape_.peeks && !is_followed_by_the_next_part()) {
        return text("the first cell of rank ", members_[rank_of(rank_).value + 1],
                    " does not follow the last of rank ", rank_);
    }
    return shape_.queries_null && !answers_for_null()
               ? "MPI_Win_shared_query of MPI_PROC_NULL does not give the first part that has memory"
               : "";
}

bool LiveWindow::is_followed_by_the_next_part() const {
    bool follows = true;
    if (const std::size_t next = rank_of(rank_).value + 1; next < members_.size()) {
        CALL(MPI_Win_lock, SPELLED(MPI_LOCK_SHARED), rank_of(members_[next]), 0, *this);
        CALL(MPI_Win_sync, *this);
        const Certain first{first_value(program_, number_, members_[next], 0)};
        follows = cells_.difference(shape_.cells, first, "the next rank's part").empty();
        CALL(MPI_Win_unlock, rank_of(members_[next]), *this);
    }
    barrier();
    return follows;
}

// If no part has memory, only the size is certain.
bool LiveWindow::answers_for_null() const {
    const int first = first_with_memory(shape_, members_);
    Spelled<MPI_Aint> sizes[2];
    Spelled<void*> parts[2];
    Spelled<int> unit;
    for (const int side : {0, 1}) {
        CALL(MPI_Win_shared_query, *this, side == 0 ? SPELLED(MPI_PROC_NULL) : spelled(std::max(first, 0)),
             into(sizes[side], "MPI_Aint", "size"), into(unit, "int", "unit"),
             into(parts[side], "void", "*part"));
    }
    harness::write_statement(
        text("if (", sizes[0].in_c,
             " != ", first < 0 ? "0" : text(sizes[1].in_c, " || ", parts[0].in_c, " != ", parts[1].in_c),
             R"() wrong = puts("WRONG: MPI_PROC_NULL does not give the first part with memory") >= 0;)"));
    return first < 0 ? sizes[0].value == 0
                     : sizes[0].value == sizes[1].value && parts[0].value == parts[1].value;
}

Spelled<int> LiveWindow::rank_of(int world_rank) const {
    const auto place = std::find(members_.begin(), members_.end(), world_rank) - members_.begin();
    return world_rank == null_target ? SPELLED(MPI_PROC_NULL) : Spelled<int>{static_cast<int>(place)};
}

Spelled<MPI_Aint> LiveWindow::displacement_of(int world_rank, int cell) const {
    if (world_rank == null_target) {
        return {cell};
    }
    const int rank = rank_of(world_rank).value;
    const MPI_Aint offset =
        MPI_Aint{shape_.lead + cell} * (shape_.counts_bytes(world_rank) ? shape_.element().extent : 1);
    return shape_.flavor == Flavor::dynamic
               ? spelled(addresses_.value[rank] + offset, addresses_.in_c, '[', rank, "] + ", offset)
               : spelled(offset);
}

}  // namespace explore
