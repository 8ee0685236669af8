// Every legal pair of reduction and predefined type gives the model's value, through every call that takes
// one.
#include "arithmetic.hpp"
#include "epochs.hpp"

namespace harness {
namespace {

constexpr std::size_t window_bytes = 16384;
constexpr char filler = 0x47;

struct Operands {
    const char* origin;
    char* result;
    int count;
    MPI_Datatype type;
    MPI_Aint displacement;
    MPI_Op op;
};

struct AtomicCall {
    const char* name;
    bool fetches;
    int elements;  // in one call. Libraries use other code for one element, and for many.
    int (*call)(const Operands&, MPI_Win);
};

int accumulate(const Operands& b, MPI_Win window) {
    return RETURNED(
        MPI_Accumulate(b.origin, b.count, b.type, 1, b.displacement, b.count, b.type, b.op, window));
}

int get_accumulate(const Operands& b, MPI_Win window) {
    return RETURNED(MPI_Get_accumulate(b.origin, b.count, b.type, b.result, b.count, b.type, 1,
                                       b.displacement, b.count, b.type, b.op, window));
}

int rget_accumulate(const Operands& b, MPI_Win window) {
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = RETURNED(MPI_Rget_accumulate(b.origin, b.count, b.type, b.result, b.count, b.type, 1,
                                                  b.displacement, b.count, b.type, b.op, window, &request));
    return code != MPI_SUCCESS ? code : RETURNED(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

int fetch_and_op(const Operands& b, MPI_Win window) {
    return RETURNED(MPI_Fetch_and_op(b.origin, b.result, b.type, 1, b.displacement, b.op, window));
}

const AtomicCall atomic_calls[] = {
    {"accumulate_one", false, 1, accumulate},        {"accumulate_few", false, 3, accumulate},
    {"accumulate_many", false, 135, accumulate},     {"get_accumulate_one", true, 1, get_accumulate},
    {"get_accumulate_few", true, 3, get_accumulate}, {"get_accumulate_many", true, 135, get_accumulate},
    {"fetch_and_op", true, 1, fetch_and_op},
};

// Rank 0 acts on elements in rank 1's window, which lie between filler bytes and are aligned for any type.
class Elements {
public:
    explicit Elements(Flavor flavor) : window_(world(), flavor, {window_bytes}) {
        start_ = 64 - reinterpret_cast<std::uintptr_t>(window_.base()) % 32;
        CHECKED(MPI_Bcast(&start_, sizeof start_, MPI_BYTE, 1, world()));
    }

    operator MPI_Win() const { return window_; }
    MPI_Aint at(std::size_t byte) const { return window_.displacement(1, start_ + byte); }

    // Gives what is in the window afterwards.
    std::string change(const std::string& before, const std::string& what, const Accesses& accesses) const {
        const std::string around(32, filler);
        char* first = window_.base() + start_;
        (around + before + around).copy(first - around.size(), std::string::npos);
        epoch_named("lock_shared")
            .run(
                window_, world_rank() == 0 ? accesses : [] {});
        if (around.compare(0, 32, first - 32, 32) != 0 ||
            around.compare(0, 32, first + before.size(), 32) != 0) {
            fail("wrong data", what + " wrote beside its elements", {{"problem", "wrote_beside"}});
        }
        return {first, before.size()};
    }

private:
    RawWindow window_;
    std::size_t start_ = 0;
};

std::string bytes_of(const ElementType& type, Value value) {
    std::string bytes(type.extent, 0);
    type.store(bytes.data(), value);
    return bytes;
}

std::string shown(const ElementType& type, const std::string& bytes, std::size_t place) {
    return literal(type, type.load(&bytes[place]));
}

// One report for a call is enough, and it names the first wrong element. Rank 0 has the result buffer.
void expect_elements(const ElementType& type, const std::string& actual, const std::string& expected,
                     const std::function<std::string(std::size_t)>& describe) {
    for (std::size_t byte = 0; actual != expected && byte < expected.size(); byte += type.extent) {
        const std::string found = shown(type, actual, byte);
        const std::string wanted = shown(type, expected, byte);
        if (found != wanted) {
            fail("wrong data", text(describe(byte), ' ', found, ", not ", wanted),
                 {{"buffer", world_rank() == 0 ? "result" : "window"}});
            return;
        }
    }
}

void try_reduction(const Elements& window, const AtomicCall& call, const ElementType& type,
                   Reduction reduction) {
    const std::vector<Sample> samples = samples_of(type, reduction);
    std::string before;
    std::string origin;
    std::string after;
    for (std::size_t index = 0; index < samples.size() || index % call.elements != 0; ++index) {
        const auto [old, operand] = samples[index % samples.size()];
        before += bytes_of(type, old);
        origin += bytes_of(type, operand);
        after += bytes_of(type, reduced(type, reduction, old, operand));
    }
    const std::string& word = name_in(reduction_names, reduction);
    const std::string what = text(call.name, " with ", mpi_name(word), " on ", mpi_name(type.name));
    const FactScope facts(Facts{{"call", call.call == fetch_and_op ? "fetch_and_op"
                                         : call.fetches            ? "get_accumulate"
                                                                   : "accumulate"},
                                {"reduction", word},
                                {"element", type.name}});
    std::string fetched(before.size() + 1, filler);
    int code = MPI_SUCCESS;
    const std::string actual = window.change(before, what, [&] {
        for (std::size_t byte = 0; byte < before.size() && code == MPI_SUCCESS;
             byte += std::size_t{1} * call.elements * type.extent) {
            code = call.call({&origin[byte], &fetched[byte], call.elements, type.handle, window.at(byte),
                              handle_of(reduction)},
                             window);
        }
    });
    CHECKED(MPI_Bcast(&code, 1, MPI_INT, 0, world()));
    const auto describe = [&](const char* verb) {
        return [&, verb](std::size_t byte) {
            return text(what, ", of ", shown(type, before, byte), " and ", shown(type, origin, byte), ", ",
                        verb);
        };
    };
    if (code != MPI_SUCCESS && world_rank() == 0) {
        fail("error", what + " failed: ", {error_fact(code)}, error_text(code));
    } else if (code == MPI_SUCCESS && world_rank() == 1) {
        expect_elements(type, actual, after, describe("gave"));
    } else if (code == MPI_SUCCESS && call.fetches) {
        EXPECT_EQ(fetched.back(), filler) << finding_mark << what << " wrote past its result buffer";
        expect_elements(type, fetched.substr(0, before.size()), before, describe("fetched"));
    }
}

void try_reductions(const Elements& window, const AtomicCall& call, const TypeClass& type_class) {
    for (const ElementType& type : type_class.types()) {
        for (std::size_t place = 0; place < reduction_names.size(); ++place) {
            const auto reduction =
                static_cast<Reduction>((place + static_cast<int>(Reduction::sum)) % reduction_names.size());
            if (can_reduce(type, reduction) && (reduction != Reduction::no_op || call.fetches)) {
                try_reduction(window, call, type, reduction);
            }
        }
    }
}

TOPIC(PaddedPairs, all_flavors);

// A library that takes size for extent overruns its own heap here, so this case has a job to itself.
CASE_P(PaddedPairs, GiveTheModelsValues, pair_of_ranks().own_job()) {
    start_mpi();
    const Elements window(parameter());
    for (const AtomicCall& call : atomic_calls) {
        try_reductions(window, call, padded_pairs);
        if (world().any(has_failed())) {
            abandon_launch();
        }
    }
    try_reductions(window, {"rget_accumulate_few", true, 3, rget_accumulate}, padded_pairs);
}

TOPIC(Reductions, combined(all_flavors, atomic_calls, type_classes));

CASE_P(Reductions, GiveTheModelsValues, pair_of_ranks()) {
    const auto& [flavor, call, type_class] = parameter();
    if (type_class.types().empty()) {
        unsupported("this MPI was built without Fortran");
    }
    try_reductions(Elements(flavor), call, type_class);
}

// A crash on one width must not hide the others.
struct Width {
    const char* name;
    int bytes;
};

TOPIC(CompareAndSwap, combined(all_flavors, one_of(Width{"8_bits", 1}, Width{"16_bits", 2},
                                                   Width{"32_bits", 4}, Width{"64_bits", 8})));

// The value to compare with is the target's, and then differs from it in each one byte.
void try_swaps(const Elements& window, const ElementType& type) {
    const Sample sample = samples_of(type, Reduction::replace).at(1);
    const std::string old_value = bytes_of(type, sample.target);
    const std::string new_value = bytes_of(type, sample.origin);
    std::string before;
    std::string compared;
    std::string after;
    for (int differing = 0; differing <= type.extent; ++differing) {
        before += old_value;
        compared += old_value;
        after += differing == type.extent ? new_value : old_value;
        if (differing < type.extent) {
            compared[compared.size() - type.extent + differing] ^= 1;
        }
    }
    const std::string what = "MPI_Compare_and_swap on " + mpi_name(type.name);
    const FactScope facts(Facts{{"call", "compare_and_swap"}, {"element", type.name}});
    std::string fetched(before.size(), filler);
    const std::string actual = window.change(before, what, [&] {
        for (std::size_t byte = 0; byte < before.size(); byte += type.extent) {
            CHECKED(MPI_Compare_and_swap(new_value.data(), &compared[byte], &fetched[byte], type.handle, 1,
                                         window.at(byte), window));
        }
    });
    expect_elements(type, world_rank() == 0 ? fetched : actual, world_rank() == 0 ? before : after,
                    [&](std::size_t byte) {
                        return text(what, ", comparing ", shown(type, before, 0), " with ",
                                    shown(type, compared, byte), world_rank() == 0 ? ", fetched" : ", gave");
                    });
}

CASE_P(CompareAndSwap, SwapsOnlyOnEquality, pair_of_ranks()) {
    const Elements window(std::get<Flavor>(parameter()));
    for (const TypeClass& type_class : type_classes) {
        for (const ElementType& type : type_class.types()) {
            if (can_swap(type) && type.name != "cxx_bool" &&
                type.extent == std::get<Width>(parameter()).bytes) {
                try_swaps(window, type);
            }
        }
    }
}

TOPIC(CompareAndSwapOnSelf, all_flavors);

// A lock's own rank takes it in the same way as the others.
CASE_P(CompareAndSwapOnSelf, Swaps64Bits, pair_of_ranks()) {
    const Window window(world(), parameter(), 2);
    const Cells old_value = pattern_of(world_rank(), 2, 1);
    const Cells new_value = pattern_of(world_rank(), 2, 2);
    const FactScope facts(Facts{{"call", "compare_and_swap"}, {"element", "int64_t"}, {"shape", "on_self"}});
    Cells fetched(2);
    window.store(old_value);
    with_lock_all(window, [&] {
        CHECKED(MPI_Compare_and_swap(new_value.data(), old_value.data(), fetched.data(), MPI_INT64_T,
                                     world_rank(), window.at(world_rank()), window));
    });
    expect_cells(fetched, old_value, "a swap with itself, in the result buffer");
    expect_cells(window.local(), new_value, "a swap with itself, in the window");
}

}  // namespace
}  // namespace harness
