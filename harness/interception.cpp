#include "interception.hpp"

#include "injector/entry.hpp"

namespace harness {
namespace {

thread_local const std::function<int(const Call&)>* policy_of_this_thread = nullptr;
std::function<int(const Call&)> current_policy;
Goal current_goal = Goal::none();

}  // namespace

Interception::Interception(const Goal& goal, std::function<int(const Call&)> policy) {
    current_goal = goal;
    current_policy = std::move(policy);
    policy_of_this_thread = &current_policy;
    INJECTOR(rmaguard_injector_intercept)
    ([](const Call& call) {
        const int error = policy_of_this_thread != nullptr ? (*policy_of_this_thread)(call) : 0;
        current_goal.reach_if(error != 0);
        return error;
    });
}

Interception::~Interception() {
    INJECTOR(rmaguard_injector_intercept)(nullptr);
    policy_of_this_thread = nullptr;
}

void note_injection(const char* action, const Call& call) {
    note(text(action, ' ', call.name, '(', call.path, ')'));
    current_goal.reach();
}

}  // namespace harness
