#include "files/ledger.hpp"

#include <sched.h>

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "files/wording.hpp"
#include "runtime/kernel.hpp"

namespace shim {
namespace {

// MPI leaves the tag and the source of a file's status undefined, and no message has a negative tag.
constexpr int tag_of_short_count = -7474;

// Only the library's own system calls come this far, so a signal handler never meets the lock.
class Lock {
public:
    Lock() {
        while (taken.exchange(true, std::memory_order_acquire)) {
            sched_yield();
        }
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { taken.store(false, std::memory_order_release); }

private:
    static inline std::atomic<bool> taken{false};
};

LedgerEntry* entries = nullptr;

// Lets `change` at each entry, and drops those that it leaves without a loss.
template <typename Change>
void revise(Change change) {
    const KeepErrno keep_errno;
    const Lock lock;
    int open = 0;
    int shown = 0;
    for (LedgerEntry** link = &entries; *link != nullptr;) {
        LedgerEntry* const entry = *link;
        change(*entry);
        if (entry->loss) {
            open += entry->file != nullptr ? 1 : 0;
            shown += entry->trace == Trace::short_count ? 1 : 0;
            link = &entry->next;
        } else {
            *link = entry->next;
            std::free(entry);
        }
    }
    open_losses = open;
    short_counts = shown;
}

template <typename Change>
void revise_for(const OpenFile& file, Change change) {
    if (has_open_losses()) {
        revise([&](LedgerEntry& entry) {
            if (entry.file == &file) {
                change(entry);
            }
        });
    }
}

LedgerEntry* new_entry(const OpenFile& file, Trace trace) {
    static int serials = 0;
    const std::size_t path_size = std::strlen(file.path) + 1;
    auto* const memory = static_cast<char*>(std::malloc(sizeof(LedgerEntry) + path_size));
    if (memory == nullptr) {
        return nullptr;
    }
    const auto* path = static_cast<char*>(std::memcpy(memory + sizeof(LedgerEntry), file.path, path_size));
    const struct stat identity = file.identity();
    struct stat now {};
    const bool is_in_place = kernel::status(path, now) && kernel::is_same_file(now, identity);
    const std::uint64_t generation = is_in_place ? generation_of(path) : 0;
    ++open_losses;
    short_counts += trace == Trace::short_count ? 1 : 0;
    return entries =
               new (memory) LedgerEntry{&file, trace, {}, ++serials, -1, identity, generation, path, entries};
}

// Gives the entry's serial number.
int record(OpenFile& file, const Loss& loss, Trace trace, MPI_Count bytes_in_request) {
    const KeepErrno keep_errno;
    say_once(file, loss);
    const Lock lock;
    LedgerEntry* entry = entries;
    while (entry != nullptr && (entry->file != &file || entry->trace != trace)) {
        entry = entry->next;
    }
    entry = entry != nullptr ? entry : new_entry(file, trace);
    if (entry == nullptr) {
        return 0;
    }
    if (trace == Trace::short_count) {
        has_had_short_counts = true;
        begin_to_watch_counts();
    }
    entry->loss.add(loss);
    entry->bytes_in_request = bytes_in_request;
    return entry->serial;
}

}  // namespace

void record_loss(OpenFile& file, const Loss& loss, Trace trace) { record(file, loss, trace, -1); }

// Fortran hands the library a copy of its status, so a status is known by what it holds.
void record_short_status(OpenFile& file, const Loss& loss, MPI_Status& status) {
    status.MPI_SOURCE = record(file, loss, Trace::short_count, -1);
    status.MPI_TAG = tag_of_short_count;
}

void record_short_request(OpenFile& file, const Loss& loss, MPI_Count bytes) {
    record(file, loss, Trace::short_count, bytes);
}

Loss take_losses(const OpenFile& file) {
    Loss all{};
    revise_for(file, [&](LedgerEntry& entry) { all.add(std::exchange(entry.loss, {})); });
    return all;
}

Loss take_losses(const OpenFile& file, Trace only) {
    Loss all{};
    revise_for(file, [&](LedgerEntry& entry) {
        if (entry.trace == only) {
            all.add(std::exchange(entry.loss, {}));
        }
    });
    return all;
}

void strike_loss_shown_by(const MPI_Status& status) {
    MPI_Count bytes = 0;
    REAL(Get_elements_x)(&status, MPI_BYTE, &bytes);
    revise([&](LedgerEntry& entry) {
        const bool is_marked = status.MPI_TAG == tag_of_short_count && status.MPI_SOURCE == entry.serial;
        if (entry.trace == Trace::short_count &&
            (is_marked || (bytes > 0 && bytes == entry.bytes_in_request))) {
            entry.loss = {};
        }
    });
}

void strike_rewritten(const OpenFile& file, const Span& written, bool may_be_sieved) {
    revise_for(file, [&](LedgerEntry& entry) {
        if (!may_be_sieved ||
            (written.offset == entry.loss.span.offset && written.end == entry.loss.span.end)) {
            entry.loss.make_good(written);
        }
    });
}

void strike_beyond(const OpenFile& file, std::int64_t size) {
    revise_for(file, [&](LedgerEntry& entry) { entry.loss.cut_at(size); });
}

void strike_closed(const OpenFile& opened_again) {
    revise([&](LedgerEntry& entry) {
        if (entry.file == nullptr && kernel::is_same_file(entry.identity, opened_again.identity())) {
            entry.loss = {};
        }
    });
}

void keep_past_close(const OpenFile& file) {
    revise_for(file, [](LedgerEntry& entry) { entry.file = nullptr; });
}

const LedgerEntry* find_entry(bool (*test)(const LedgerEntry&)) {
    const Lock lock;
    const LedgerEntry* entry = entries;
    while (entry != nullptr && !test(*entry)) {
        entry = entry->next;
    }
    return entry;
}

std::uint64_t generation_of(const char* path) {
    constexpr std::uint64_t prime = 0x100000001b3;
    struct {
        unsigned size = MAX_HANDLE_SZ;
        int type = 0;
        unsigned char bytes[MAX_HANDLE_SZ] = {};
    } handle;
    int mount = 0;
    if (syscall(SYS_name_to_handle_at, AT_FDCWD, path, &handle, &mount, AT_SYMLINK_FOLLOW) != 0) {
        return 0;
    }
    std::uint64_t digest = 1;
    for (const unsigned char byte : handle.bytes) {
        digest = (digest ^ byte) * prime;
    }
    return digest;
}

}  // namespace shim
