#include "busy_rank.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "features.hpp"
#include "lifetime.hpp"
#include "outcomes.hpp"
#include "scheduling.hpp"

namespace explore {
namespace {

using harness::text;

// Each busy epoch has a range of places of its own.
constexpr std::uint64_t places_per_epoch = 64;
std::uint64_t busy_epochs = 0;

std::uint64_t first_place() { return busy_epochs * places_per_epoch; }

// In a file of the launch, which every rank maps.
struct Marks {
    std::atomic<std::uint64_t> arrivals;  // of all ranks, in all busy epochs
    std::atomic<std::uint64_t> released;  // the last epoch for which rank 0 has left MPI
    std::atomic<std::uint64_t> place;     // rank 1's
    std::atomic<int> processes[most_ranks];
};

std::string path_of_marks() { return text(std::getenv("TMPDIR"), "/busy-rank"); }

Marks& marks() {
    static void* const page = [] {
        const int file = open(path_of_marks().c_str(), O_CREAT | O_RDWR, 0600);
        void* const mapped = ftruncate(file, sizeof(Marks)) == 0
                                 ? mmap(nullptr, sizeof(Marks), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                                 : MAP_FAILED;
        if (mapped == MAP_FAILED) {
            harness::broken("the file for the busy rank cannot be mapped");
        }
        close(file);
        return mapped;
    }();
    return *static_cast<Marks*>(page);
}

// Opening an epoch may take this rank's help.
void help_until(const std::atomic<std::uint64_t>& mark, std::uint64_t value) {
    const harness::Polling polling;
    for (int found = 0; mark < value; sched_yield()) {
        CHECKED(MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
    }
}

// Returns once every rank has opened the epoch and rank 0 has made its last MPI call. A rank that ran ahead
// of that call would be answered in it, and its wait would not show.
void meet(int ranks) {
    marks().processes[harness::world_rank()] = getpid();
    ++marks().arrivals;
    if (harness::world_rank() != 0) {
        help_until(marks().released, busy_epochs);
        return;
    }
    help_until(marks().arrivals, busy_epochs * ranks);
    if (busy_epochs == 1) {
        unlink(path_of_marks().c_str());  // Every rank has mapped it now.
    }
    marks().released = busy_epochs;
}

constexpr int nap_microseconds = 1000;

// The time that a process had for getting on: in which it ran, or slept by choice. Waiting for a core or a
// disk does not count, or a slow rank would pass for one that waits.
class Chance {
public:
    explicit Chance(int process) : process_(process), before_(harness::turns_of(process)) {}

    // A rank that yields its core hardly runs, so a turn counts as a whole nap.
    void add_nap() {
        const harness::Turns now = harness::turns_of(process_);
        const bool was_served = now.count != before_.count || !harness::is_busy(process_);
        microseconds_ += std::max<long long>((now.nanoseconds - before_.nanoseconds) / 1000,
                                             was_served ? nap_microseconds : 0);
        before_ = now;
    }

    long long microseconds() const { return microseconds_; }

private:
    int process_;
    harness::Turns before_;
    long long microseconds_ = 0;
};

// Whether rank 1 leaves its place before it, and each rank that it may need, has had so much time.
bool moves_on(std::uint64_t place, int ranks, long long microseconds) {
    std::vector<Chance> chances(marks().processes + 1, marks().processes + ranks);
    const auto had_too_little = [&](const Chance& chance) { return chance.microseconds() < microseconds; };
    while (marks().place == place && std::any_of(chances.begin(), chances.end(), had_too_little)) {
        harness::step("computing");
        usleep(nap_microseconds);
        for (Chance& chance : chances) {
            chance.add_nap();
        }
    }
    return marks().place != place;
}

}  // namespace

void BusyRank::begin(const Step& epoch) {
    is_watched_ = epoch.busy && harness::world_rank() == 1;
    if (!epoch.busy || program_.ranks == 1 || harness::is_transcribing()) {
        return;
    }
    ++busy_epochs;
    reach(0);
    meet(program_.ranks);
    if (harness::world_rank() == 0 && !has_stalled_) {
        compute(epoch);
    }
}

void BusyRank::reach(int place) const {
    if (is_watched_ && marks().place < first_place() + place) {
        marks().place = first_place() + place;
    }
}

void BusyRank::compute(const Step& epoch) {
    const long long patience = attempt_.is_patient ? 250'000 : 5'000;
    std::uint64_t place = 0;
    while ((place = marks().place - first_place()) < through &&
           moves_on(first_place() + place, program_.ranks, patience)) {
    }
    if (place < through) {
        const Window& window = program_.windows[epoch.window];
        const bool is_closing = place >= epoch.operations.size();
        std::string words;
        for (std::size_t index = 0; index < epoch.operations.size(); ++index) {
            const Operation& operation = epoch.operations[index];
            for (const std::string& word :
                 operation.origin == 1 && index <= place ? features_of(window, epoch, operation) : Names()) {
                words += ' ' + word;
            }
        }
        const char* const call =
            is_closing ? "unlock" : call_names[static_cast<int>(epoch.operations[place].call)].c_str();
        harness::record("fact", text("stall\t", attempt_.number, ' ', &epoch - program_.steps.data(), ' ',
                                     place, ' ', call, words));
        has_stalled_ = true;
    }
}

}  // namespace explore
