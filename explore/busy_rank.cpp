#include "busy_rank.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "features.hpp"
#include "lifetime.hpp"
#include "outcomes.hpp"

namespace explore {
namespace {

using harness::text;

// Rank 1's place, in a file of the launch that both ranks map. Each busy epoch has a range of its own.
constexpr std::uint64_t places_per_epoch = 64;
std::uint64_t first_place = 0;

std::string path_of_mark() { return text(std::getenv("TMPDIR"), "/busy-rank"); }

std::atomic<std::uint64_t>& mark() {
    static void* const page = [] {
        const int file = open(path_of_mark().c_str(), O_CREAT | O_RDWR, 0600);
        void* const mapped =
            ftruncate(file, sizeof first_place) == 0
                ? mmap(nullptr, sizeof first_place, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                : MAP_FAILED;
        if (mapped == MAP_FAILED) {
            harness::broken("the file for the busy rank cannot be mapped");
        }
        close(file);
        return mapped;
    }();
    return *static_cast<std::atomic<std::uint64_t>*>(page);
}

}  // namespace

void BusyRank::begin(const Step& epoch) {
    is_watched_ = epoch.busy && harness::world_rank() == 1;
    first_place += epoch.busy ? places_per_epoch : 0;
    reach(0);
    if (epoch.busy && harness::world_rank() == 0 && program_.ranks > 1 && !has_stalled_) {
        compute(epoch);
    }
}

void BusyRank::reach(int place) const {
    if (is_watched_ && mark() < first_place + place) {
        mark() = first_place + place;
    }
}

void BusyRank::compute(const Step& epoch) {
    {
        const harness::Polling polling;  // Opening the epoch may take this rank's help.
        for (int found = 0; mark() < first_place; sched_yield()) {
            CHECKED(MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
        }
    }
    if (first_place == places_per_epoch) {
        unlink(path_of_mark().c_str());  // Both ranks have mapped it now.
    }
    std::uint64_t place = 0;
    for (int naps = attempt_.is_patient ? 1500 : 30; (place = mark() - first_place) < through && naps > 0;
         --naps) {
        harness::step("computing");
        usleep(100);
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
