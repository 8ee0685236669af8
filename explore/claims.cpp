#include "claims.hpp"

#include <utility>

namespace explore {
namespace {

constexpr int most_contenders = 4;
constexpr std::size_t longest_contended = 1200;  // elements; the model lists the outcomes of each

constexpr int several = -1;
constexpr int putting = -1;
constexpr int getting = -2;
constexpr int swapping = -3;
constexpr int reading_atomically = static_cast<int>(Reduction::no_op);

int use_of(const Operation& operation) {
    return operation.call == Call::put                ? putting
           : operation.call == Call::get              ? getting
           : operation.call == Call::compare_and_swap ? swapping
                                                      : static_cast<int>(operation.reduction);
}

}  // namespace

Claims::Claims(const Window& window, Synchronization kind, int ranks, Spent& spent)
    : cells_(window.cells),
      kind_(kind),
      ranks_(ranks),
      spent_(spent),
      claims_(static_cast<std::size_t>(ranks) * ranks),
      crowds_(cells_ * ranks),
      last_targets_(ranks, null_target) {
    spent_.resize(crowds_.size());
}

std::optional<Claims::Claim> Claims::joined(const Claim& old, const Operation& operation) {
    const int use = use_of(operation);
    if (!old.use) {
        return Claim{use, operation.actor()};
    }
    const bool are_atomic = operation.is_atomic() && old.use != putting && old.use != getting;
    const bool go_together =
        use != putting &&
        (use == old.use || (are_atomic && (use == reading_atomically || old.use == reading_atomically)));
    const bool is_own = old.actor == operation.actor();
    if (is_own ? !go_together && !old.is_flushed : !go_together || old.is_mixed) {
        return std::nullopt;
    }
    return Claim{go_together && use == reading_atomically ? old.use : use, is_own ? old.actor : several,
                 old.is_mixed || !go_together};
}

std::vector<Claims::Claim>& Claims::claims_of(int origin, int target) {
    std::vector<Claim>& claims = claims_[(excludes(kind_) ? origin * ranks_ : 0) + target];
    claims.resize(cells_);
    return claims;
}

void Claims::complete(const Operation& by, int target) {
    for (Claim& claim : claims_of(by.origin, target)) {
        claim.is_flushed = claim.is_flushed || claim.actor == by.actor();
    }
}

bool Claims::take(const Operation& operation) {
    if (operation.target == null_target) {
        return true;
    }
    std::vector<Claim>& claims = claims_of(operation.origin, operation.target);
    const std::size_t first = operation.target * cells_;
    const auto grown = [&](const Crowd& crowd) {
        return Crowd{crowd.actors | 1U << operation.actor(), crowd.operations + 1,
                     crowd.is_written || operation.writes()};
    };
    const std::vector<int> places = operation.at_target.places();
    for (const int place : places) {
        const int cell = operation.displacement + place;
        const Crowd crowd = grown(crowds_[first + cell]);
        if (spent_[first + cell] || !joined(claims[cell], operation) ||
            (crowd.has_several() &&
             (crowd.operations > most_contenders || places.size() > longest_contended))) {
            return false;
        }
    }
    for (const int place : places) {
        const int cell = operation.displacement + place;
        claims[cell] = *joined(claims[cell], operation);
        crowds_[first + cell] = grown(crowds_[first + cell]);
    }
    if (operation.completion == Completion::flush || operation.completion == Completion::flush_all) {
        complete(operation, operation.target);
    }
    const int unlocked = std::exchange(last_targets_[operation.origin], operation.target);
    if (excludes(kind_) && !keeps_locks(kind_, operation.origin) && unlocked != null_target &&
        unlocked != operation.target) {
        complete(operation, unlocked);
    }
    return true;
}

void Claims::close_epoch() {
    for (std::size_t cell = 0; cell < crowds_.size(); ++cell) {
        if (crowds_[cell].has_several() && crowds_[cell].is_written) {
            spent_[cell] = true;
        }
    }
}

}  // namespace explore
