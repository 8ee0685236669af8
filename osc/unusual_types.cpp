// Datatypes that few programs use move their data like any other.
#include <complex>
#include <cstring>
#include <numeric>

#include "epochs.hpp"

namespace harness {
namespace {

// A negative stride walks from the buffer's address towards lower ones.
CASE(BackwardVector, ReversesItsBytes, Needs().ranks(2)) {
    constexpr int bytes = 64;
    const RawWindow window(world(), Flavor::allocate, {bytes});
    std::vector<char> source(bytes);
    std::iota(source.begin(), source.end(), 0);
    const int next = world().next();
    for (const int stride : {-2, -1}) {
        const FactScope facts(Facts{{"shape", "backwards"}, {"element", "byte"}, {"stride", text(stride)}});
        for (const int count : {2, 3, 8, 9}) {
            MPI_Datatype types[2] = {};
            CHECKED(MPI_Type_vector(count, 1, stride, MPI_BYTE, &types[0]));
            CHECKED(MPI_Type_create_hvector(count, 1, stride, MPI_BYTE, &types[1]));
            for (MPI_Datatype& type : types) {
                CHECKED(MPI_Type_commit(&type));
                std::fill_n(window.base(), bytes, 0);
                with_lock_all(window, [&] {
                    CHECKED(MPI_Put(&source[bytes / 2], 1, type, next, 0, count, MPI_BYTE, window));
                });
                CHECKED(MPI_Type_free(&type));
                std::vector<char> expected(bytes);
                for (int place = 0; place < count; ++place) {
                    expected[place] = source[bytes / 2 + place * stride];
                }
                EXPECT_TRUE(std::equal(expected.begin(), expected.end(), window.base()))
                    << finding_mark << "a put from a vector with a stride of " << stride
                    << " bytes sent other bytes";
            }
        }
    }
}

TOPIC(LongFetch, all_flavors);

// A library that sends the old values in pieces must mind the widest element too.
CASE_P(LongFetch, FillsAStridedResultOfWideElements, Needs().ranks(2)) {
    using Wide = std::complex<long double>;
    constexpr int count = 2048;
    const RawWindow window(world(), parameter(), {count * sizeof(Wide)});
    const int next = world().next();
    const auto value_of = [](int rank, int place) { return Wide(place + 1, rank); };
    for (int place = 0; place < count; ++place) {
        const Wide value = value_of(world_rank(), place);
        std::memcpy(window.base() + place * sizeof value, &value, sizeof value);
    }
    MPI_Datatype element = MPI_C_LONG_DOUBLE_COMPLEX;
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_vector(count, 1, 2, element, &strided));
    CHECKED(MPI_Type_commit(&strided));
    const std::vector<Wide> zeros(count);
    std::vector<std::pair<Wide, Wide>> result(count);
    with_lock_all(window, [&] {
        CHECKED(MPI_Get_accumulate(zeros.data(), count, element, result.data(), 1, strided, next,
                                   window.displacement(next, 0), count, element, MPI_REPLACE, window));
    });
    CHECKED(MPI_Type_free(&strided));
    int right = 0;
    while (right < count && result[right] == std::pair(value_of(next, right), Wide())) {
        ++right;
    }
    if (right != count) {
        fail("wrong data",
             text("MPI_Get_accumulate fetched only the first ", right, " of ", count, " elements"),
             {{"problem", right >= 100 ? "cut_short" : "wrong_from_the_start"}, {"buffer", "result"}});
    }
}

}  // namespace
}  // namespace harness
