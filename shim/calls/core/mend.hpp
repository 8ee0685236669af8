// What a mend is, and the list that the hooks walk.
//
// A call is a struct that holds the arguments, and whose start() hands them to the library. A mend is a
// struct that derives from Mend and has a `name`. It takes a call by having any of these static functions for
// it:
//
//   bool triggers(const Call&)           whether this call would go wrong
//   Result act(const Call&, Rest<Call>)  the cure of a call that triggers; `rest` is the remainder of the
//   list Result follow(const Call&, Rest<Call>)  keeps the mend's state, for a call that does not trigger
//   bool concerns(const Call&)           optional: a few inline instructions that rule out both of the above
//   void note(const Event&)              for what is no call, such as Started
#pragma once

#include <type_traits>

#include "core/library.hpp"

namespace shim {

inline constexpr unsigned anywhere = ~0U;

// What is collective in a mend acts only where all_are_guarded(), since one rank cannot have it alone.
enum class Reach { local, partly_collective, collective };

inline bool may_communicate() { return number_in("RMAGUARD_WHOLE_JOB", 1) == 1; }

struct Mend {
    static constexpr Releases releases{};
    // Which windows it is for, where the family tells them apart.
    static constexpr unsigned windows = anywhere;
    static constexpr Reach reach = Reach::local;
    // It can change a job that was right, and so is off unless RMAGUARD_ENABLE names it.
    static constexpr bool is_opt_in = false;
};

template <typename M>
bool is_on() {
    if constexpr (M::releases.include(release)) {
        return asked_once([] {
            return is_built_for_this_mpi() && (M::is_opt_in ? is_opted_into(M::name) : is_needed(M::name)) &&
                   (M::reach != Reach::collective || may_communicate());
        });
    } else {
        return false;
    }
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
#undef DETECT

// `where` is the kind of window that the call is on, as one bit, or else `anywhere`.
template <typename... Mends>
class List {
    template <typename M, unsigned where>
    static constexpr bool fits = M::releases.include(release) && (M::windows & where) != 0;

    template <typename M, unsigned where, typename Call>
    static constexpr bool takes = fits<M, where> && (acts_on<M, Call> || follows<M, Call>);

public:
    template <typename Call, unsigned where = anywhere>
    static constexpr bool may_take = (takes<Mends, where, Call> || ...);

    // Whether some mend that takes the call is on, and passes `test`, which gets a null pointer to it.
    template <typename Call, unsigned where, typename Test>
    static bool is_taken_if(Test test) {
        return ((takes<Mends, where, Call> && is_on<Mends>() && test(static_cast<Mends*>(nullptr))) || ...);
    }

    template <typename Call>
    static bool is_taken() {
        return is_taken_if<Call, anywhere>([](auto*) { return true; });
    }

    template <unsigned where = anywhere, typename Call>
    static bool concerns(const Call& call) {
        return (0U | ... | static_cast<unsigned>(is_concerned<Mends, where>(call))) != 0;
    }

    template <unsigned where = anywhere, typename Call>
    static ResultOf<Call> walk(const Call& call) {
        return walk_from<where, Call, Mends...>(call);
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
        ((is_on<Mends>() ? visit(Mends::name, Mends::reach) : void()), ...);
    }

private:
    template <typename M, unsigned where, typename Call>
    static bool is_concerned([[maybe_unused]] const Call& call) {
        if constexpr (takes<M, where, Call> && sifts<M, Call>) {
            return M::concerns(call);
        } else {
            return takes<M, where, Call>;
        }
    }

    template <typename M, unsigned where, typename Event>
    static void tell_one([[maybe_unused]] const Event& event) {
        if constexpr (fits<M, where> && notes<M, Event>) {
            if (is_on<M>()) {
                M::note(event);
            }
        }
    }

    template <unsigned where, typename Call>
    static ResultOf<Call> walk_from(const Call& call) {
        return call.start();
    }

    template <unsigned where, typename Call, typename M, typename... Others>
    static ResultOf<Call> walk_from(const Call& call) {
        constexpr Rest<Call> rest = walk_from<where, Call, Others...>;
        if constexpr (fits<M, where> && acts_on<M, Call>) {
            if (is_on<M>() && M::triggers(call)) {
                count(M::name);
                return M::act(call, rest);
            }
        }
        if constexpr (fits<M, where> && follows<M, Call>) {
            if (is_on<M>()) {
                return M::follow(call, rest);
            }
        }
        return rest(call);
    }
};

}  // namespace shim
