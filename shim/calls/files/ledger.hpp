// The data that this process has failed to get into its files, and that the library has not told the program
// of. finish-writes, report-lost-writes and fail-at-exit are one unit around it. It allocates nothing.
#pragma once

#include "files/system_calls.hpp"

namespace shim {

// Whether a mend is on that will not let a loss pass in silence. Otherwise nothing is noted.
inline bool keeps_ledger = false;

inline std::atomic<int> losses{0};
inline bool has_losses() { return losses.load(std::memory_order_relaxed) != 0; }

// What a write has left out is a loss, and what it has written makes one good. A sieve may only have put back
// what it had read.
void note_write(const SystemWrite& write, ssize_t result, bool is_sieved);

// Takes the cause from errno. An empty span stands for all that the rank has written.
void note_failure(File& file, const char* action, Span lost);

// A loss under a call is in doubt until the library returns. If that is with an error, the loss is the
// program's own to deal with. Otherwise it stands, and gets a line on stderr. Gives `code`.
int settle_losses(int code);

// For a call that a mend has made in place of one which the library would have failed.
bool has_losses_of_call(const File& file);
void strike_losses_of_call(const File& file);

// The library will not learn of the losses in doubt, so they stand whatever it returns.
void hide_losses();

// The same, but it would have returned an error for them. A mend is to do that, and then strikes them.
void owe_losses();
bool strike_owed_losses(const File& file);

// What the program does to a file later, by any means. These are safe in a signal handler.
void note_foreign_write(int descriptor, std::int64_t place, ssize_t size);
void note_cut(int descriptor, std::int64_t size);
void note_cut(const char* path, std::int64_t size);
void note_move(int folder, const char* path);

void note_closing(const File& file);
void keep_losses_past_close(const File& file);

// The first loss of the file that no call has shown yet, as an errno and a sentence, or else 0. From then on
// all of them count as shown.
enum class Since { open, start_of_call };
int take_unshown_loss(const File& file, Since since, Text& sentence);

// The path of a file that still lacks some of the data, or null.
const char* find_damaged_file();

// The process is about to end.
struct Exiting {
    int status;

    int start() const { return status; }
};

}  // namespace shim
