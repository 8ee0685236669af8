#include "operations.hpp"

namespace harness {
namespace {

#define ORIGIN t.origin.buffer, t.origin.count, t.origin.type
#define RESULT t.result.buffer, t.result.count, t.result.type
#define TARGET t.rank, t.displacement, t.target.count, t.target.type

// `call` sees the transfer as `t`, and may fill `request`.
#define OPERATION(name, effect, fetches, has_request, call)                 \
    {                                                                       \
        name, Effect::effect, fetches, has_request, [](const Transfer& t) { \
            MPI_Request request = MPI_REQUEST_NULL;                         \
            CHECKED(call);                                                  \
            return request;                                                 \
        }                                                                   \
    }

}  // namespace

const std::vector<Operation>& operations() {
    static const std::vector<Operation> all {
        OPERATION("put", replace, false, false, MPI_Put(ORIGIN, TARGET, t.window)),
            OPERATION("get", none, true, false, MPI_Get(RESULT, TARGET, t.window)),
            OPERATION("accumulate", exclusive_or, false, false,
                      MPI_Accumulate(ORIGIN, TARGET, MPI_BXOR, t.window)),
            OPERATION("accumulate_replace", replace, false, false,
                      MPI_Accumulate(ORIGIN, TARGET, MPI_REPLACE, t.window)),
            OPERATION("get_accumulate", exclusive_or, true, false,
                      MPI_Get_accumulate(ORIGIN, RESULT, TARGET, MPI_BXOR, t.window)),
            OPERATION("get_accumulate_replace", replace, true, false,
                      MPI_Get_accumulate(ORIGIN, RESULT, TARGET, MPI_REPLACE, t.window)),
            OPERATION("get_accumulate_no_op", none, true, false,
                      MPI_Get_accumulate(ORIGIN, RESULT, TARGET, MPI_NO_OP, t.window)),
            OPERATION("rput", replace, false, true, MPI_Rput(ORIGIN, TARGET, t.window, &request)),
            OPERATION("rget", none, true, true, MPI_Rget(RESULT, TARGET, t.window, &request)),
            OPERATION("raccumulate", exclusive_or, false, true,
                      MPI_Raccumulate(ORIGIN, TARGET, MPI_BXOR, t.window, &request)),
            OPERATION("rget_accumulate", exclusive_or, true, true,
                      MPI_Rget_accumulate(ORIGIN, RESULT, TARGET, MPI_BXOR, t.window, &request)),
#if MPI_VERSION >= 4
            OPERATION("put_c", replace, false, false, MPI_Put_c(ORIGIN, TARGET, t.window)),
            OPERATION("get_c", none, true, false, MPI_Get_c(RESULT, TARGET, t.window)),
            OPERATION("accumulate_c", exclusive_or, false, false,
                      MPI_Accumulate_c(ORIGIN, TARGET, MPI_BXOR, t.window)),
            OPERATION("get_accumulate_c", exclusive_or, true, false,
                      MPI_Get_accumulate_c(ORIGIN, RESULT, TARGET, MPI_BXOR, t.window)),
            OPERATION("rput_c", replace, false, true, MPI_Rput_c(ORIGIN, TARGET, t.window, &request)),
            OPERATION("rget_c", none, true, true, MPI_Rget_c(RESULT, TARGET, t.window, &request)),
            OPERATION("raccumulate_c", exclusive_or, false, true,
                      MPI_Raccumulate_c(ORIGIN, TARGET, MPI_BXOR, t.window, &request)),
            OPERATION("rget_accumulate_c", exclusive_or, true, true,
                      MPI_Rget_accumulate_c(ORIGIN, RESULT, TARGET, MPI_BXOR, t.window, &request)),
#endif
    };
    return all;
}

std::vector<Operation> operations_named(const std::set<std::string>& names) {
    std::vector<Operation> chosen;
    std::copy_if(operations().begin(), operations().end(), std::back_inserter(chosen),
                 [&](const Operation& operation) { return names.count(operation.name) != 0; });
    return chosen;
}

Facts facts_of(const Operation& operation, std::size_t count) {
    const bool is_atomic = std::string(operation.name).find("accumulate") != std::string::npos;
    Facts facts{{"call", is_atomic ? (operation.fetches ? "get_accumulate" : "accumulate")
                                   : (operation.fetches ? "get" : "put")},
                {"completion", operation.has_request ? "request" : "at_close"}};
    if (is_atomic) {
        const bool replaces = operation.effect == Effect::replace;
        facts.push_back({"reduction", replaces                           ? "replace"
                                      : operation.effect == Effect::none ? "no_op"
                                                                         : "bxor"});
    }
    for (const auto& [least, word] :
         {std::pair<std::size_t, const char*>{2, "several"}, {33, "long"}, {1001, "huge"}}) {
        if (count >= least) {
            facts.push_back({"shape", word});
        }
    }
    return facts;
}

void perform(const Operation& operation, const Transfer& transfer) {
    MPI_Request request = operation.start(transfer);
    if (operation.has_request) {
        CHECKED(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
}

Buffers buffers_of(int rank, std::size_t cells, int round) {
    return {pattern_of(rank, cells, 3 * round + 1), pattern_of(rank, cells, 3 * round + 2),
            pattern_of(rank, cells, 3 * round)};
}

Transfer of_cells(Buffers& mine, std::size_t first, int count, int target, const Window& window) {
    const auto side = [&](Cells& cells) { return Side{&cells[first], count, MPI_INT}; };
    const MPI_Aint place = window.at(target == MPI_PROC_NULL ? world_rank() : target, first);
    return {side(mine.origin), side(mine.result), {nullptr, count, MPI_INT}, target, place, window};
}

void expect_model(const Operation& operation, const Footprint& footprint, const Buffers& mine, int previous,
                  int next, int round, const std::string& what) {
    const std::size_t cells = mine.window.size();
    Buffers expected = buffers_of(world_rank(), cells, round);
    const Cells incoming = pattern_of(previous, cells, 3 * round + 1);
    const Cells fetchable = pattern_of(next, cells, 3 * round);

    const std::size_t* origin = footprint.origin != nullptr ? footprint.origin->data() : nullptr;
    const std::size_t* result = footprint.result != nullptr ? footprint.result->data() : nullptr;
    const std::size_t* target = footprint.target != nullptr ? footprint.target->data() : nullptr;
    const Cell* const sent = incoming.data();
    const Cell* const held = fetchable.data();
    Cell* const window = expected.window.data();
    Cell* const fetched = expected.result.data();
    for (std::size_t element = 0; element < footprint.count; ++element) {
        const std::size_t place = target != nullptr ? target[element] : margin + element;
        const Cell value = sent[origin != nullptr ? origin[element] : margin + element];
        if (operation.fetches) {
            fetched[result != nullptr ? result[element] : margin + element] = held[place];
        }
        if (operation.effect != Effect::none) {
            window[place] = operation.effect == Effect::replace ? value : window[place] ^ value;
        }
    }
    expect_cells(mine.window, expected.window, what + ", in the window", {{"buffer", "window"}});
    expect_cells(mine.result, expected.result, what + ", in the result buffer", {{"buffer", "result"}});
    expect_cells(mine.origin, expected.origin, what + ", in the origin buffer", {{"buffer", "origin"}});
}

}  // namespace harness
