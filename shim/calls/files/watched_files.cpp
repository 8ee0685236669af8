#include "watched_files.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runtime/kernel.hpp"

namespace shim {
namespace {

enum class Use { free, reserved, watched };

constexpr int capacity = 1024;
WatchedFile files[capacity];
Use uses[capacity];
int slots_ever_used = 0;
std::atomic<int> watched_count{0};
std::atomic<int> damaged_count{0};

// A signal handler may write while its thread holds the lock, and then finds no file.
class TableLock {
public:
    TableLock() : is_mine_(!held_here) {
        held_here = true;
        while (is_mine_ && taken.exchange(true, std::memory_order_acquire)) {
            sched_yield();
        }
    }
    TableLock(const TableLock&) = delete;
    TableLock& operator=(const TableLock&) = delete;
    ~TableLock() {
        if (is_mine_) {
            taken.store(false, std::memory_order_release);
            held_here = false;
        }
    }

    bool is_mine() const { return is_mine_; }

private:
    __attribute__((tls_model("initial-exec"))) static inline thread_local bool held_here = false;
    static inline std::atomic<bool> taken{false};
    bool is_mine_;
};

// A child of fork has the table, and perhaps its lock, but none of the MPI files.
std::atomic<pid_t> owner{0};

template <typename Visit>
void for_each_with(const struct stat& identity, Visit visit) {
    if (owner != getpid()) {
        return;
    }
    const TableLock lock;
    for (int slot = 0; lock.is_mine() && slot < slots_ever_used; ++slot) {
        if (uses[slot] == Use::watched && kernel::is_same_file(files[slot].identity, identity)) {
            visit(files[slot]);
        }
    }
}

}  // namespace

WatchedFile* reserve_file() {
    const TableLock lock;
    const auto slot = static_cast<int>(std::find(uses, uses + capacity, Use::free) - uses);
    if (slot == capacity) {
        return nullptr;
    }
    uses[slot] = Use::reserved;
    slots_ever_used = std::max(slots_ever_used, slot + 1);
    files[slot] = {};
    return &files[slot];
}

void watch(WatchedFile& file, MPI_File handle) {
    const TableLock lock;
    owner = getpid();
    file.handle = handle;
    uses[&file - files] = Use::watched;
    ++watched_count;
}

WatchedFile* watched(MPI_File handle) {
    const TableLock lock;
    for (int slot = 0; slot < slots_ever_used; ++slot) {
        if (uses[slot] == Use::watched && files[slot].handle == handle) {
            return &files[slot];
        }
    }
    return nullptr;
}

void unwatch(WatchedFile& file) {
    const TableLock lock;
    watched_count -= uses[&file - files] == Use::watched ? 1 : 0;
    damaged_count -= file.loss.error != 0 ? 1 : 0;
    uses[&file - files] = Use::free;
}

bool any_file_is_watched() { return watched_count.load(std::memory_order_relaxed) > 0; }
bool any_write_is_lost() { return damaged_count.load(std::memory_order_relaxed) > 0; }

bool is_watched(int descriptor, struct stat& identity) {
    const KeepErrno keep_errno;
    bool found = false;
    if (any_file_is_watched() && kernel::status(descriptor, identity) && S_ISREG(identity.st_mode)) {
        for_each_with(identity, [&](const WatchedFile&) { found = true; });
    }
    return found;
}

void note_loss(const struct stat& identity, const char* call, int error, std::int64_t offset,
               std::int64_t end) {
    for_each_with(identity, [&](WatchedFile& file) {
        Loss& loss = file.loss;
        if (loss.error == 0) {
            ++damaged_count;
            loss = {error, loss.rank, offset, end, {}};
            std::strncpy(loss.call, call, sizeof loss.call - 1);
        }
        loss.offset = std::min(loss.offset, offset);
        loss.end = std::max(loss.end, end);
    });
}

void note_rewrite(int descriptor, std::int64_t offset, std::int64_t end) {
    const KeepErrno keep_errno;
    struct stat identity {};
    if (!kernel::status(descriptor, identity)) {
        return;
    }
    for_each_with(identity, [&](WatchedFile& file) {
        Loss& loss = file.loss;
        if (loss.error != 0 && offset <= loss.offset && loss.offset < end) {
            loss.offset = end;
            if (loss.offset >= loss.end) {
                loss.error = 0;
                --damaged_count;
            }
        }
    });
}

Loss loss_of(const WatchedFile& file) {
    const TableLock lock;
    return file.loss;
}

}  // namespace shim
