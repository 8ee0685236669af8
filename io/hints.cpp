// The hints that are in force may be handed back with a view, as HDF5 does from 1.14 on.
#include "writing.hpp"

namespace harness {
namespace {

struct GivenHint {
    const char* name;
    const char* value;
};

TOPIC(OwnHints, one_of(GivenHint{"cb_buffer_size", "4096"}, GivenHint{"cb_nodes", "2"},
                       GivenHint{"striping_unit", "65536"}, GivenHint{"romio_no_indep_rw", "true"}));

CASE_P(OwnHints, AreTakenBack, Needs().ranks(2).fully_across("io")) {
    constexpr Interleaving layout{"", 8, 1};
    const ScratchPath path(world());
    const FactScope facts(Facts{{"hint", parameter().name}});
    MPI_File file = MPI_FILE_NULL;
    MPI_Info in_force = MPI_INFO_NULL;
    CHECKED(MPI_File_open(world(), path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR,
                          Info(parameter().name, parameter().value), &file));
    note_back_end_of(file);
    CHECKED(MPI_File_get_info(file, &in_force));
    CHECKED(MPI_File_set_view(file, 0, MPI_UINT64_T, MPI_UINT64_T, "native", in_force));
    CHECKED(MPI_Info_free(&in_force));
    require_success("the write", collective_write.write(file, MPI_Offset{layout.block} * world_rank(),
                                                        words_of(world_rank(), layout.block)));
    CHECKED(MPI_File_close(&file));
    expect_no_difference(world(), [&] { return layout.difference_in_file(path.c_str(), world_size()); });
}

}  // namespace
}  // namespace harness
