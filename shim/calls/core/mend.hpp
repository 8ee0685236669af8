// What a mend is, and the list that the hooks walk.
//
// A call is a struct that holds the arguments, and whose start() hands them to the library. A mend is a
// struct that derives from Mend and has a `name`. It takes a call by having any of these static functions:
//
//   bool triggers(const Call&)              whether this call would go wrong
//   Result act(const Call&, Rest<Call>)     the cure of one that does; `rest` is the remainder of the list
//   Result follow(const Call&, Rest<Call>)  keeps the mend's state, for a call that does not trigger
//   bool concerns(const Call&)              optional: false rules out all three. It is a few inline
//                                           instructions, and with a branch GCC copies a hook's arguments
//   void note(const Event&)                 for what is no call, such as Started
//
// While a job is observed, a call that triggers is counted, and `act` never runs. `follow` and `note` do, and
// may change something only if is_on(). A guarded job with a log or a record counts the same calls. Two more
// are optional:
//
//   bool exposes(const Call&)               which calls to count, where `triggers` errs on the safe side
//   string_view defect_of(const Call&)      under which name, if the mend cures several defects
#pragma once

#include <cstddef>
#include <type_traits>

#include "core/catalogue.hpp"
#include "core/first_call.hpp"
#include "runtime/policy.hpp"

namespace shim {

inline constexpr unsigned anywhere = ~0U;

// What is collective in a mend acts only where all_are_guarded(), since one rank cannot have it alone.
enum class Reach { local, partly_collective, collective };

inline bool may_communicate() { return number_in("RMAGUARD_WHOLE_JOB", 1) == 1; }

struct Mend {
    // A mend is built wherever it can work. Unasked, it is on only where the catalogue has a defect of its.
    static constexpr bool is_possible = true;
    // The mends whose defects the job would meet only through this one's cure. It is off without them.
    static constexpr std::string_view relies_on = {};
    // Which windows it is for, where the family tells them apart.
    static constexpr unsigned windows = anywhere;
    static constexpr Reach reach = Reach::local;
    // It can change a job that was right, and so is off unless RMAGUARD_ENABLE names it.
    static constexpr bool is_opt_in = false;
    // False leaves it out of a job that is only observed.
    static constexpr bool can_observe = true;
    // Of the calls that it counts, unless it says otherwise for one.
    static constexpr Certainty certainty = Certainty::could;
};

// Counts the calls that meet a defect which has no mend, or a setting for its cure. Its `name` is the
// defect's.
struct Watch : Mend {
    // Whether the job has the setting.
    static bool is_cured() { return false; }
};

template <typename M>
inline constexpr bool is_usual = is_catalogued(M::name);

// Nothing can ask for a watch.
template <typename M>
inline constexpr bool is_built = M::is_possible && (is_usual<M> || !std::is_base_of_v<Watch, M>);

// Whether a check, a site's defect file or the user asks for more of a mend than the catalogue does. A mend
// of several defects then cures them all.
template <typename M>
__attribute__((noinline, cold)) bool is_added() {
    return is_on(M::name) &&
           (is_added_for_this_release(M::name) || (!is_usual<M> && spells_out("RMAGUARD_ENABLE", M::name)));
}

// Until one that is not usual is on, all of those together cost a call's sieve one instruction.
inline bool has_unusual_mend = false;

// One that this release needs, and that the user or the policy has switched off. Or else empty.
inline std::string_view first_off_among(std::string_view mends) {
    while (!mends.empty()) {
        if (const std::string_view mend = take_word(mends); is_catalogued(mend) && !is_on(mend)) {
            return mend;
        }
    }
    return {};
}

enum class Switch : char { unread, off, counts, cures, cures_and_counts };

template <typename M>
__attribute__((noinline, cold)) Switch read_switch() {
    if ((!is_usual<M> && !is_added<M>()) || !is_built_for_this_mpi()) {
        return Switch::off;
    }
    if constexpr (std::is_base_of_v<Watch, M>) {
        return (only_observes(M::name) ? !M::is_cured() : is_counting() && is_on(M::name)) ? Switch::counts
                                                                                           : Switch::off;
    } else if (only_observes(M::name) ||
               (is_counting() && is_needed(M::name) && !first_off_among(M::relies_on).empty())) {
        return M::can_observe ? Switch::counts : Switch::off;
    } else if ((M::is_opt_in ? is_opted_into(M::name) : !is_usual<M> || is_needed(M::name)) &&
               (M::reach != Reach::collective || may_communicate()) &&
               first_off_among(M::relies_on).empty()) {
        if (!is_usual<M>) {
            has_unusual_mend = true;
        }
        return is_counting() ? Switch::cures_and_counts : Switch::cures;
    }
    return Switch::off;
}

// Reading the environment takes a microsecond, so the answer is kept.
template <typename M>
Switch switch_of() {
    static std::atomic<Switch> kept{Switch::unread};
    const Switch known = is_built<M> ? kept.load(std::memory_order_relaxed) : Switch::off;
    return known != Switch::unread ? known : kept = read_switch<M>();
}

template <typename M>
bool is_on() {
    return switch_of<M>() >= Switch::cures;
}

template <typename M>
bool only_observes() {
    return switch_of<M>() == Switch::counts;
}

template <typename M>
bool is_awake() {
    return switch_of<M>() != Switch::off;
}

template <typename Call>
using ResultOf = decltype(std::declval<const Call&>().start());

template <typename Call>
using Rest = ResultOf<Call> (*)(const Call&);

#define DETECT(trait, function, ...)                      \
    template <typename M, typename Call, typename = void> \
    inline constexpr bool trait = false;                  \
    template <typename M, typename Call>                  \
    inline constexpr bool trait<M, Call, std::void_t<decltype(M::function(__VA_ARGS__))>> = true;

DETECT(acts_on, act, std::declval<const Call&>(), Rest<Call>())
DETECT(follows, follow, std::declval<const Call&>(), Rest<Call>())
DETECT(sifts, concerns, std::declval<const Call&>())
DETECT(notes, note, std::declval<const Call&>())
DETECT(narrows, exposes, std::declval<const Call&>())
DETECT(names_defects, defect_of, std::declval<const Call&>())
#undef DETECT

// Counts a call that meets a defect, if the job counts. `follow` calls it where only the outcome tells.
template <typename M, typename Call>
void expose(const Call& call, Certainty certainty = M::certainty) {
    if (switch_of<M>() == Switch::cures || is_quiet(path_in(call))) {
        return;
    }
    const auto describe = [&](FirstCall& first) {
        describe_current_call(first, {path_in(call), window_in(call)});
        add_arguments(first, call);
    };
    bool is_cured = is_on<M>();
    bool is_guarded = is_cured;
    if constexpr (std::is_base_of_v<Watch, M>) {
        is_cured = asked_once([] { return M::is_cured(); });
        is_guarded = asked_once([] { return is_on(M::name); });
    }
    if constexpr (names_defects<M, Call>) {
        count_exposure({M::defect_of(call), is_cured, certainty, is_guarded}, describe);
    } else {
        constexpr std::string_view defect = only_defect_of(M::name);
        static_assert(!is_built<M> || !is_usual<M> || !defect.empty(),
                      "a mend of several defects needs defect_of");
        count_exposure({defect, is_cured, certainty, is_guarded}, describe);
    }
}

template <typename M, typename Call>
__attribute__((noinline)) void count_if_exposed([[maybe_unused]] const Call& call) {
    if constexpr (narrows<M, Call>) {
        if (M::exposes(call)) {
            expose<M>(call);
        }
    } else if constexpr (acts_on<M, Call> && M::can_observe) {
        if (M::triggers(call)) {
            expose<M>(call);
        }
    }
}

// One copy serves every kind of window.
template <typename M, typename Call>
__attribute__((noinline)) ResultOf<Call> cure(const Call& call, Rest<Call> rest) {
    count(M::name);
    return M::act(call, rest);
}

// The mends of a list that take one call, in order.
template <typename Call, typename... Mends>
struct Chain {
    static constexpr bool is_empty = sizeof...(Mends) == 0;

    // Whether one of them is awake and passes `test`, which gets a null pointer to it.
    template <typename Test>
    static bool has_one_awake([[maybe_unused]] Test test) {
        // It reads every switch, since `concerns` goes by has_unusual_mend.
        return (0 + ... + (is_awake<Mends>() && test(static_cast<Mends*>(nullptr)))) != 0;
    }

    static bool concerns([[maybe_unused]] const Call& call) {
        const unsigned unusual = !(is_usual<Mends> && ...) && has_unusual_mend;
        return (unusual | ... | static_cast<unsigned>(is_usual<Mends> && is_concerned<Mends>(call))) != 0;
    }

    static ResultOf<Call> walk(const Call& call) {
        if constexpr (is_empty) {
            return call.start();
        } else {
            return step<Mends...>(call);
        }
    }

    template <typename M>
    std::conditional_t<acts_on<M, Call> || follows<M, Call> || narrows<M, Call>, Chain<Call, Mends..., M>,
                       Chain>
    operator+(M*) const;
    Chain operator+(std::nullptr_t) const;

private:
    template <typename M>
    static bool is_concerned([[maybe_unused]] const Call& call) {
        if constexpr (sifts<M, Call>) {
            return M::concerns(call);
        } else {
            return true;
        }
    }

    template <typename M, typename... Others>
    static ResultOf<Call> step(const Call& call) {
        if constexpr (is_usual<M>) {
            return meet<M, Others...>(call);
        } else {
            return is_awake<M>() ? meet_seldom<M, Others...>(call) : Chain<Call, Others...>::walk(call);
        }
    }

    template <typename M, typename... Others>
    __attribute__((noinline, cold)) static ResultOf<Call> meet_seldom(const Call& call) {
        return is_concerned<M>(call) ? meet<M, Others...>(call) : Chain<Call, Others...>::walk(call);
    }

    template <typename M, typename... Others>
    static ResultOf<Call> meet(const Call& call) {
        constexpr Rest<Call> rest = Chain<Call, Others...>::walk;
        const Switch state = switch_of<M>();
        if (state == Switch::off) {
            return rest(call);
        }
        if (state != Switch::cures) {
            count_if_exposed<M>(call);
        }
        if constexpr (acts_on<M, Call>) {
            if (state != Switch::counts && M::triggers(call)) {
                return cure<M>(call, rest);
            }
        }
        if constexpr (follows<M, Call>) {
            return M::follow(call, rest);
        } else {
            return rest(call);
        }
    }
};

// `where` is the kind of window that the call is on, as one bit, or else `anywhere`.
template <typename M, unsigned where>
inline constexpr bool fits = is_built<M> && (M::windows & where) != 0;

template <typename... Mends>
class List {
public:
    template <typename Call, unsigned where = anywhere>
    using Taking =
        decltype((Chain<Call>() + ... + std::conditional_t<fits<Mends, where>, Mends*, std::nullptr_t>()));

    template <typename M>
    std::conditional_t<(std::is_same_v<M, Mends> || ...), List, List<Mends..., M>> operator+(M*) const;

    template <typename Call>
    static bool is_taken() {
        return Taking<Call>::has_one_awake([](auto*) { return true; });
    }

    template <typename Call>
    static bool concerns(const Call& call) {
        return Taking<Call>::concerns(call);
    }

    template <typename Call>
    static ResultOf<Call> walk(const Call& call) {
        return Taking<Call>::walk(call);
    }

    // For a hook below MPI, which WRAP does not decide on.
    template <typename Call>
    static ResultOf<Call> take(const Call& call) {
        return concerns(call) ? walk(call) : call.start();
    }

    template <unsigned where = anywhere, typename Event>
    static void tell(const Event& event) {
        (tell_one<Mends, where>(event), ...);
    }

    // Calls `visit(name, reach)` for each mend that is on.
    template <typename Visit>
    static void for_each_on(Visit visit) {
        struct Entry {
            std::string_view name;
            Reach reach;
            bool (*is_on)();
        };
        static constexpr Entry entries[] = {{Mends::name, Mends::reach, shim::is_on<Mends>}...};
        for (const Entry& entry : entries) {
            if (entry.is_on()) {
                visit(entry.name, entry.reach);
            }
        }
    }

    // Says so of each mend that was asked for, and cannot work in this release or without what the user has
    // switched off.
    static void say_which_are_missing() {
        const auto say = [](std::string_view name) {
            warn({name, " is off, since it cannot work in this MPI"});
        };
        const auto say_if_alone = [](std::string_view name, std::string_view others) {
            const std::string_view other = first_off_among(others);
            if (!other.empty() && is_needed(name) && spells_out("RMAGUARD_DISABLE", other)) {
                warn({name, " is off too, since it relies on ", other});
            }
        };
        if (is_first_rank()) {
            ((is_usual<Mends> && !Mends::relies_on.empty() ? say_if_alone(Mends::name, Mends::relies_on)
                                                           : void()),
             ...);
            ((!is_built<Mends> && is_added<Mends>() ? say(Mends::name) : void()), ...);
        }
    }

private:
    template <typename M, unsigned where, typename Event>
    static void tell_one([[maybe_unused]] const Event& event) {
        if constexpr (fits<M, where> && notes<M, Event>) {
            if (is_awake<M>()) {
                M::note(event);
            }
        }
    }
};

// The mends of a list, and behind them those of the others that it lacks.
template <typename Ordered, typename... Others>
using Completed = decltype((Ordered() + ... + static_cast<Others*>(nullptr)));

}  // namespace shim
