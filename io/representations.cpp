// A file in external32 has the bytes that the standard defines, and one in "internal" reads back.
#include "segments.hpp"
#include "steps.hpp"

namespace harness::files {
namespace {

struct Stored {
    const char* name;
    Element element;
};

void expect_external32(const Way& how, Element element, const Layout& buffer) {
    const Offset apart = how.pointer == Pointer::shared ? 0 : 800;
    const Step views = view(each([&](int rank) {
                                return Part{apart * rank, 0, strided.layout};
                            }),
                            Representation::external32);
    Program program =
        on_file_of(4000, {views, reads(how, all({0, 3, buffer})), writes(how, all({1, 4, buffer}))});
    program.element = element;
    expect_to_follow_the_model(program);
}

TOPIC(External32Calls, ways_with({Pointer::explicit_offset, Pointer::shared}));

CASE_P(External32Calls, ConvertTheirData, on_files().taints()) {
    expect_external32(parameter(), Element::int32, {});
}

CASE(External32CollectiveRequests, ConvertTheirData, on_files().taints().full()) {
    expect_external32(way(Pointer::explicit_offset, Manner::nonblocking_collective), Element::int32, {});
}

TOPIC(External32Types, combined(one_of(Stored{"short", Element::int16}, Stored{"double", Element::real64},
                                       Stored{"long", Element::long_int}),
                                one_of(plain, strided)));

CASE_P(External32Types, HaveTheirStandardSize, on_files().taints()) {
    expect_external32(alone, std::get<Stored>(parameter()).element, std::get<Shape>(parameter()).layout);
}

// A long has 4 bytes there, as an int has. Displacements that are given in bytes stay as they are.
CASE(External32Extents, FollowTheSizesInTheFile, on_files()) {
    const ScratchPath path(world());
    const File file(world(), path.c_str());
    const FactScope facts(Facts{{"representation", "external32"}, {"element", "long"}});
    CHECKED(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL));
    const auto extent_in_file = [&](const char* element, const Recipe& recipe) {
        MPI_Aint extent = 0;
        CHECKED(MPI_File_get_type_extent(file, Datatype(*element_named(element), recipe), &extent));
        return extent;
    };
    for (std::size_t number = 0; number < combiner_names.size(); ++number) {
        const Layout layout{{static_cast<Combiner>(number), 2, 2, 1}};
        const Offset as_ints = map_of(layout).extent * 4;
        const Offset found = extent_in_file("long", recipe_of(layout));
        // Byte displacements are those of longs in memory, so only the last block is shorter.
        if (is_portable(layout) ? found != as_ints : found <= as_ints || found > 2 * as_ints) {
            return fail("wrong data",
                        text("a ", combiner_names[number], " of longs has an extent of ", found),
                        {{"problem", "extent"}});
        }
    }
}

CASE(External32Views, AreGivenBackAsTheyWereSet, on_files().full()) {
    const ScratchPath path(world());
    const File file(world(), path.c_str());
    const FactScope facts(Facts{{"representation", "external32"}, {"element", "long"}});
    const Layout pair{{Combiner::contiguous, 2}};
    const Datatype etype(*element_named("long"), recipe_of(pair));
    const Datatype filetype(*element_named("long"), recipe_of({pair[0], strided.layout[0]}));
    CHECKED(MPI_File_set_view(file, 8, etype, filetype, "external32", MPI_INFO_NULL));
    MPI_Offset displacement = 0;
    MPI_Datatype types[2] = {};
    char representation[MPI_MAX_DATAREP_STRING] = {};
    CHECKED(MPI_File_get_view(file, &displacement, types, types + 1, representation));
    int sizes[2] = {};
    for (const int each : {0, 1}) {
        CHECKED(MPI_Type_size(types[each], sizes + each));
        CHECKED(MPI_Type_free(types + each));
    }
    if (displacement != 8 || sizes[0] != 2 * sizeof(long) || sizes[1] != 12 * sizeof(long)) {
        fail("wrong data", text("the view comes back with types of ", sizes[0], " and ", sizes[1], " bytes"),
             {{"problem", "extent"}});
    }
}

// The highest byte comes first, and a complex number's real part. A long double has 16 bytes, of which the
// first two are the sign and the exponent.
struct Encoding {
    const char* name;
    Value value;
    std::string bytes;
};

std::string padded(const char* start, std::size_t size) {
    return std::string(start).append(size, '\0').substr(0, size);
}

void expect_encoding(const Encoding& encoding) {
    const auto& [name, value, bytes] = encoding;
    const ElementType& type = *element_named(name);
    if (int size = 0; type.handle == MPI_DATATYPE_NULL ||
                      RETURNED(MPI_Type_size(type.handle, &size)) != MPI_SUCCESS || size == 0) {
        unsupported("this MPI was built without Fortran");
    }
    const ScratchPath path(world());
    const FactScope facts(Facts{{"representation", "external32"}, {"element", name}});
    alignas(16) char written[32] = {};
    alignas(16) char found[32] = {};
    type.store(written, value);
    {
        const File file(world(), path.c_str());
        CHECKED(MPI_File_set_view(file, MPI_Offset{32} * world_rank(), type.handle, type.handle, "external32",
                                  MPI_INFO_NULL));
        CHECKED(MPI_File_write_at(file, 0, written, 1, type.handle, MPI_STATUS_IGNORE));
        CHECKED(MPI_File_read_at(file, 0, found, 1, type.handle, MPI_STATUS_IGNORE));
    }
    const std::vector<FileWord> stored = stored_words(path.c_str(), std::uint64_t{4} * world_rank(), 4);
    if (bytes.compare(0, bytes.size(), reinterpret_cast<const char*>(stored.data()), bytes.size()) != 0) {
        fail("wrong data", "the file does not have the standard's bytes for " + mpi_name(name),
             {{"problem", "file_bytes"}});
    } else if (type.load(found) != value) {
        fail("wrong data", text(mpi_name(name), " reads back as ", literal(type, type.load(found))),
             {{"problem", "buffer_bytes"}});
    }
}

const std::string long_five = padded("\x40\x01\x40", 16);
const std::string five_and_two = padded("\x40\x14", 8) + padded("\x40", 8);

TOPIC(External32Values,
      one_of(Encoding{"long_double", {5}, long_five}, Encoding{"double_complex", {5, 2}, five_and_two}));

CASE_P(External32Values, HaveTheirStandardBytes, Needs().ranks(4).across("io")) {
    expect_encoding(parameter());
}

TOPIC(External32RareValues,
      one_of(Encoding{"float", {5}, padded("\x40\xa0", 4)}, Encoding{"c_bool", {1}, "\1"},
             Encoding{"wchar", {0x0102}, "\1\2"},
             Encoding{"long_long", {0x0102030405060708}, "\1\2\3\4\5\6\7\10"},
             Encoding{"2int", {0x01020304, 0x05060708}, "\1\2\3\4\5\6\7\10"},
             Encoding{"c_double_complex", {5, 2}, five_and_two},
             Encoding{"c_long_double_complex", {5, 2}, long_five + padded("\x40", 16)}));

CASE_P(External32RareValues, HaveTheirStandardBytes, Needs().ranks(4).across("io").full()) {
    expect_encoding(parameter());
}

// The item names one block of memory again and again, as a buffer that is only read may.
CASE(External32ItemPastTwoGibibytes, IsWrittenOrRefused, Needs().ranks(2).across("io").own_job().full()) {
    constexpr int block = 1 << 17;
    constexpr int blocks = (1 << 11) + 1;
    start_mpi();
    const Turn turn = require_memory(2 * sizeof(FileWord) * block * blocks);
    const LongStep long_step;
    const FactScope facts(Facts{{"representation", "external32"}, {"element", "uint64"}});
    const ScratchPath path(world());
    std::vector<FileWord> words = words_of(0, block);
    MPI_Datatype item = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_vector(blocks, block, 0, MPI_UINT64_T, &item));
    CHECKED(MPI_Type_commit(&item));
    int code = MPI_SUCCESS;
    {
        const File file(world(), path.c_str());
        CHECKED(MPI_File_set_view(file, 0, MPI_UINT64_T, MPI_UINT64_T, "external32", MPI_INFO_NULL));
        if (world_rank() == 0) {
            code = RETURNED(MPI_File_write_at(file, 0, words.data(), 1, item, MPI_STATUS_IGNORE));
        }
    }
    CHECKED(MPI_Type_free(&item));
    std::transform(words.begin(), words.end(), words.begin(), [](FileWord word) { return htobe64(word); });
    for (int each = 0; world_rank() == 0 && code == MPI_SUCCESS && each < blocks; ++each) {
        if (stored_words(path.c_str(), std::uint64_t{block} * each, block) != words) {
            return fail("wrong data", text("the file does not have the standard's bytes in block ", each),
                        {{"problem", "file_bytes"}});
        }
    }
}

CASE(InternalRepresentation, ReadsBackWhatWasWritten, on_files()) {
    const ScratchPath path(world());
    const File file(world(), path.c_str());
    const int code =
        RETURNED(MPI_File_set_view(file, 0, MPI_UINT64_T, MPI_UINT64_T, "internal", MPI_INFO_NULL));
    if (code != MPI_SUCCESS) {
        return fail("error", "the representation \"internal\" is refused: ",
                    {{"problem", "internal_refused"}, error_fact(code)}, error_text(code));
    }
    const std::vector<FileWord> written = words_of(world_rank(), 5);
    std::vector<FileWord> found(5);
    CHECKED(MPI_File_write_at(file, MPI_Offset{5} * world_rank(), written.data(), 5, MPI_UINT64_T,
                              MPI_STATUS_IGNORE));
    CHECKED(MPI_File_read_at(file, MPI_Offset{5} * world_rank(), found.data(), 5, MPI_UINT64_T,
                             MPI_STATUS_IGNORE));
    EXPECT_EQ(found, written) << finding_mark << "other words were read than written";

    MPI_Offset displacement = 1;
    MPI_Datatype types[2] = {};
    char representation[MPI_MAX_DATAREP_STRING] = {};
    CHECKED(MPI_File_get_view(file, &displacement, types, types + 1, representation));
    EXPECT_EQ(displacement, 0) << finding_mark << "MPI_File_get_view gives another displacement";
}

// A library need not take a representation of the program's own, but one that does must use it.
CASE(OwnRepresentation, IsUsedOrRefused, on_files().full()) {
    static int conversions = 0;
    const auto write_zeros = [](void* /*buffer*/, MPI_Datatype /*type*/, int count, void* stored,
                                MPI_Offset /*position*/, void* /*state*/) -> int {
        ++conversions;
        std::fill_n(static_cast<int*>(stored), count, 0);
        return MPI_SUCCESS;
    };
    const auto extent = [](MPI_Datatype /*type*/, MPI_Aint* bytes, void* /*state*/) -> int {
        return *bytes = sizeof(int), MPI_SUCCESS;
    };
    expect_library_to_complain();
    const ScratchPath path(world());
    const File file(world(), path.c_str());
    if (world().any(RETURNED(MPI_Register_datarep("zeros", MPI_CONVERSION_FN_NULL, write_zeros, extent,
                                                  nullptr)) != MPI_SUCCESS) ||
        world().any(RETURNED(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "zeros", MPI_INFO_NULL)) !=
                    MPI_SUCCESS)) {
        unsupported("this library takes no representation of the program's own");
    }
    const int value = 7;
    CHECKED(MPI_File_write_at(file, world_rank(), &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT_GT(conversions, 0) << finding_mark << "the program's conversion was never called";
}

}  // namespace
}  // namespace harness::files
