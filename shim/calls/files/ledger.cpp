#include "files/ledger.hpp"

#include <sched.h>

#include <cstring>
#include <utility>

#include "files/damage.hpp"
#include "runtime/kernel.hpp"

namespace shim {
namespace {

struct Victim : DamagedFile {
    int entries;
    Word open_file;  // its key, or 0
    bool has_spoken;
};

enum class Standing : char { in_doubt, owed, unshown, shown };

struct Entry : Loss {
    Victim* victim;
    Word file;           // its key, which differs from one open to the next
    const void* thread;  // of one in doubt, as is the number of the call
    std::uint64_t call;
    Standing standing;
    int error;  // 0 for a write that was only cut short
    const char* action;
};

// With no room left, a loss joins another of its file. One in a further file can never be made good.
constexpr int most_entries = 1024;
Victim victims[64]{};
Entry entries[most_entries + std::size(victims)]{};
bool has_overflowed = false;

// A signal handler, or the child of a fork, may find it taken for good.
class Turn {
public:
    Turn() {
        for (int tries = 0; tries < 100'000 && !is_in_thread && !is_held_; ++tries) {
            is_in_thread = is_held_ = !taken.exchange(true, std::memory_order_acquire);
            is_held_ ? 0 : sched_yield();
        }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        if (is_held_) {
            taken.store(false, std::memory_order_release);
            is_in_thread = false;
        }
    }

    explicit operator bool() const { return is_held_; }

private:
    static inline std::atomic<bool> taken{false};
    static inline PER_THREAD bool is_in_thread = false;
    KeepErrno keep_errno_;
    bool is_held_ = false;
};

// Lets `change` at each entry, and drops those that are then made good.
template <typename Change>
void revise(Change change) {
    if (!has_losses()) {
        return;
    }
    if (const Turn turn; turn) {
        int kept = 0;
        for (Entry* entry = entries; entry != entries + losses; ++entry) {
            change(*entry);
            entry->is_made_good() ? void(--entry->victim->entries) : void(entries[kept++] = *entry);
        }
        losses = kept;
    }
}

template <typename Where, typename Change>
void revise_file_at(Where where, Change change) {
    const KeepErrno keep_errno;
    if (struct stat status{}; kernel::status(where, status) && S_ISREG(status.st_mode)) {
        revise([&](Entry& entry) {
            kernel::is_same_file(status, entry.victim->identity) ? change(entry) : void();
        });
    }
}

bool is_in_doubt_here(const Entry& entry) {
    return entry.standing == Standing::in_doubt && entry.thread == &number_of_call &&
           entry.call == number_of_call;
}

void describe(const Entry& entry, Text& sentence) {
    sentence << "rank " << (world_rank() != nullptr ? world_rank() : "0") << " failed to " << entry.action
             << " ";
    if (!entry.is_scattered) {
        sentence << "at offset " << entry.missing.first << " ";
    }
    entry.error != 0 ? sentence << "with errno " << entry.error << " (" << std::strerror(entry.error) << ")"
                     : sentence << "in full";
    sentence << ", so data is missing from " << entry.victim->path;
}

// One line for each file, since errors on files return by default, and many programs never look.
void let_stand(Entry& entry, Standing standing) {
    entry.standing = standing;
    if (Text sentence; !std::exchange(entry.victim->has_spoken, true)) {
        describe(entry, sentence);
        warn({sentence.c_str()});
    }
}

// A full disk cuts a write short and then refuses the rest, so a file keeps its place for as long as it is
// open.
Victim* victim_for(const File& file) {
    Victim* found =
        std::find_if(victims, std::end(victims), [&](auto& one) { return one.open_file == file.key; });
    if (found == std::end(victims)) {
        found = std::find_if(victims, found, [](const Victim& one) { return one.entries == 0; });
        if (found == std::end(victims)) {
            return nullptr;
        }
        found->identify(file);
        found->open_file = file.key;
        found->has_spoken = false;
    }
    return found;
}

void add(const File& file, const char* action, int error, Loss loss) {
    if (std::all_of(victims, std::end(victims), [](const Victim& one) { return one.entries != 0; })) {
        revise([](Entry& entry) { entry.missing = entry.victim->is_still_there() ? entry.missing : Span{}; });
    }
    const Turn turn;
    Victim* const victim = turn ? victim_for(file) : nullptr;
    has_overflowed = has_overflowed || victim == nullptr;
    current_call.is_eventful = true;
    if (struct stat now{};
        kernel::status(file.descriptor(), now) || (victim != nullptr && kernel::status(victim->path, now))) {
        loss.greatest_size = now.st_size;
    }
    for (Entry* entry = entries + losses; victim != nullptr && entry-- != entries;) {
        if (entry->victim == victim && is_in_doubt_here(*entry) &&
            entry->missing.first == loss.missing.first && entry->missing.end == loss.missing.end) {
            entry->error = error;
            return;
        }
        if (entry->victim == victim && losses >= most_entries) {
            entry->missing = entry->span = entry->missing.joined_with(loss.missing);
            entry->digest = 0;
            return;
        }
    }
    if (victim != nullptr) {
        ++victim->entries;
        entries[losses] = {loss,  victim, file.key, &number_of_call, number_of_call, Standing::in_doubt,
                           error, action};
        ++losses;
    }
}

template <typename Where>
void cut(Where where, std::int64_t size) {
    revise_file_at(where, [&](Entry& entry) { entry.missing.end = std::min(entry.missing.end, size); });
}

}  // namespace

void note_write(const SystemWrite& write, ssize_t result, bool is_sieved) {
    if (!keeps_ledger) {
        return;
    }
    const int error = result < 0 ? errno : 0;
    const KeepErrno keep_errno;
    const ssize_t done = std::max<ssize_t>(result, 0);
    const std::int64_t first =
        write.place != unknown ? write.place : syscall(SYS_lseek, write.descriptor, 0, SEEK_CUR) - done;
    if (done > 0 && has_losses()) {
        revise_file_at(write.descriptor, [&](Entry& entry) {
            entry.note_write({first, first + done}, first + write.size, is_sieved);
        });
    }
    Digest digest;
    iovec piece{};
    for (ssize_t next = done; next < write.size && error != EFAULT; next += write.part(next, piece).size) {
        write.part(next, piece);
        digest.add(piece.iov_base, piece.iov_len);
    }
    if (const Span lost{first + done, first + write.size}; lost.size() > 0) {
        add(write.file, "write", error, {lost, digest.value(), lost, false, 0});
    }
}

void note_failure(File& file, const char* action, Span lost) {
    const bool is_scattered = lost.size() == 0;
    const bool has_written = file.written.size() > 0 && file.written.first >= 0;
    lost = !is_scattered ? lost : has_written ? file.written : Span{0, INT64_MAX};
    const std::int64_t bytes = has_written ? std::min(file.bytes_written, lost.size()) : lost.size();
    if (keeps_ledger && file.is_writable()) {
        add(file, action, errno, {lost, 0, lost, is_scattered, bytes});
    }
    if (&file != current_call.file) {
        hide_losses();
    }
}

int settle_losses(int code) {
    revise([&](Entry& entry) {
        if (is_in_doubt_here(entry)) {
            code == MPI_SUCCESS ? let_stand(entry, Standing::unshown) : void(entry.missing = {});
        }
    });
    return code;
}

static bool is_of_call(const Entry& entry, const File& file) {
    return entry.file == file.key && entry.thread == &number_of_call && entry.call == number_of_call;
}

bool has_losses_of_call(const File& file) {
    bool has_one = false;
    revise([&](Entry& entry) { has_one = has_one || is_of_call(entry, file); });
    return has_one;
}

void strike_losses_of_call(const File& file) {
    revise([&](Entry& entry) {
        if (is_of_call(entry, file)) {
            entry.missing = {};
        }
    });
}

void hide_losses() { settle_losses(MPI_SUCCESS); }

void owe_losses() {
    revise([](Entry& entry) { is_in_doubt_here(entry) ? let_stand(entry, Standing::owed) : void(); });
}

bool strike_owed_losses(const File& file) {
    bool found = false;
    revise([&](Entry& entry) {
        if (entry.file == file.key && entry.standing == Standing::owed) {
            found = true;
            entry.missing = {};
        }
    });
    return found;
}

void note_foreign_write(int descriptor, std::int64_t place, ssize_t size) {
    revise_file_at(descriptor, [&](Entry& entry) {
        place = place != unknown ? place : syscall(SYS_lseek, descriptor, 0, SEEK_CUR) - size;
        entry.note_write({place, place + size}, place + size, false);
    });
}

void note_cut(int descriptor, std::int64_t size) { cut(descriptor, size); }
void note_cut(const char* path, std::int64_t size) { cut(path, size); }

void note_move(int folder, const char* path) {
    const Victim* last = nullptr;
    revise([&](Entry& entry) {
        std::exchange(last, entry.victim) != entry.victim ? entry.victim->follow_move(folder, path) : void();
    });
}

void note_closing(const File& file) {
    struct stat status {};
    revise([&](Entry& entry) {
        if (entry.file == file.key && status.st_ino == 0 && kernel::status(file.descriptor(), status)) {
            entry.victim->take_samples(status.st_size, entry.missing.first);
        }
        if (entry.file == file.key && status.st_ino != 0) {
            entry.size_at_close = status.st_size;
            entry.greatest_size = std::max<std::int64_t>(entry.greatest_size, status.st_size);
        }
    });
}

void keep_losses_past_close(const File& file) {
    revise([&](Entry& entry) { entry.file = entry.file != file.key ? entry.file : 0; });
}

int take_unshown_loss(const File& file, Since since, Text& sentence) {
    int error = 0;
    revise([&](Entry& entry) {
        if (entry.file == file.key && entry.standing == Standing::unshown &&
            (since == Since::open || entry.call == number_of_call)) {
            error == 0 ? describe(entry, sentence) : void();
            error = error != 0 ? error : entry.error != 0 ? entry.error : EIO;
            entry.standing = Standing::shown;
        }
    });
    return error;
}

const char* find_damaged_file() {
    const char* path = has_overflowed ? "more files than can be followed" : nullptr;
    revise([&](Entry& entry) {
        if (path == nullptr && entry.standing != Standing::in_doubt && entry.victim->is_still_there() &&
            entry.victim->lacks(entry)) {
            path = entry.victim->path;
        }
    });
    return path;
}

}  // namespace shim
