#include <sstream>

#include "files.hpp"
#include "journal.hpp"

namespace harness::files {
namespace {

constexpr const char* opening = R"(#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int rank, wrong;
static char path[64];
static MPI_Comm group;
static MPI_File file;

static void expect(const char* what, long long expected, long long found) {
    if (expected != found && !wrong++) {
        printf("WRONG: rank %d, %s: expected %lld, found %lld\n", rank, what, expected, found);
    }
}

static unsigned char* filled(unsigned seed, int size, int has_longs) {
    unsigned char* bytes = malloc(size + 1);
    for (int place = 0; place < size; ++place) {
        bytes[place] = has_longs && place % 8 >= 4 ? 0 : ((seed * 40503U + place) * 2654435761U >> 16) % 126 + 1;
    }
    return bytes;
}

/* Counts the bytes that differ. Any value may stand where -1 is expected. */
static int differences(const short* expected, const unsigned char* found, int size) {
    int count = 0;
    for (int place = 0; place < size; ++place) {
        count += expected[place] != -1 && expected[place] != found[place];
    }
    return count;
}

static int differences_in_file(const short* expected, long long first, int size) {
    unsigned char* found = filled(0, size, 0);
    const int descriptor = open(path, O_RDONLY);
    const int count = pread(descriptor, found, size, first) == size ? differences(expected, found, size) : size;
    close(descriptor);
    free(found);
    return count;
}

static void meet(void) {
    MPI_File_sync(file);
    MPI_Barrier(group);
    MPI_File_sync(file);
}
)";

constexpr const char* slow_storage = R"(
/* Slow storage makes the race certain. */
ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    const ssize_t result = ((ssize_t(*)(int, void*, size_t, off_t))dlsym(RTLD_NEXT, "pread"))(descriptor, bytes, size, offset);
    usleep(4000);
    return result;
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    usleep(1000);
    return ((ssize_t(*)(int, const void*, size_t, off_t))dlsym(RTLD_NEXT, "pwrite"))(descriptor, bytes, size, offset);
}
)";

std::string literal_of(const Bytes& bytes) {
    return "(const short[])" + braced(bytes, [](short byte) { return byte; });
}

class Writer {
public:
    explicit Writer(const Program& program)
        : program_(program), element_(mpi_name(name_in(element_names, program.element))), model_(program) {}

    std::string run() {
        out_ << opening << (program_.is_slow ? slow_storage : "") << "\nint main(int argc, char** argv) {\n";
        write_open();
        for (std::size_t number = 0; number < program_.steps.size(); ++number) {
            const Prediction prediction = model_.take(program_.steps[number]);
            out_ << '\n';
            write_step(number, prediction);
            if (number + 1 == program_.steps.size() || !program_.steps[number + 1].is_joined) {
                write_meeting(prediction);
            }
        }
        out_ << "\n    MPI_File_close(&file);\n"
                "    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, group);\n"
                "    if (rank == 0) {\n        unlink(path);\n        puts(wrong ? \"FAILED\" : \"OK\");\n   "
                " }\n"
                "    MPI_Finalize();\n    return wrong != 0;\n}\n";
        return out_.str();
    }

private:
    void write_open() {
        const char* const groups[] = {
            "group = MPI_COMM_WORLD;", "MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &group);",
            "MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){ranks, 1}, (int[]){0, 0}, 1, &group);"};
        out_ << "    MPI_Init(&argc, &argv);\n    int ranks = 0, number = getpid();\n"
                "    MPI_Comm_size(MPI_COMM_WORLD, &ranks);\n    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
             << "    if (ranks != " << program_.ranks << ") {\n        puts(\"It needs " << program_.ranks
             << " ranks.\");\n        MPI_Abort(MPI_COMM_WORLD, 2);\n    }\n    "
             << groups[static_cast<int>(program_.group)] << "\n    MPI_Comm_rank(group, &rank);\n"
             << "    MPI_Bcast(&number, 1, MPI_INT, 0, group);\n    sprintf(path, \"reproducer-%d.dat\", "
                "number);\n"
             << "    if (rank == 0) {\n        const int descriptor = open(path, O_WRONLY | O_CREAT | "
                "O_EXCL, 0600);\n"
             << "        if (ftruncate(descriptor, " << program_.lead
             << ") != 0 || pwrite(descriptor, filled(0, " << program_.size << ", 0), " << program_.size
             << ", " << program_.lead << ") < 0) {\n"
             << "            perror(path);\n            MPI_Abort(MPI_COMM_WORLD, 2);\n        }\n"
             << "        close(descriptor);\n    }\n    MPI_Barrier(group);\n"
             << "    MPI_Info info;\n    MPI_Info_create(&info);\n";
        for (const auto& [key, value] : info_of(program_)) {
            out_ << "    MPI_Info_set(info, \"" << key << "\", \"" << value << "\");\n";
        }
        out_ << "    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);\n"
             << "    MPI_File_open(group, path, MPI_MODE_RDWR"
             << (program_.appends ? " | MPI_MODE_APPEND" : "")
             << ", info, &file);\n    MPI_Info_free(&info);\n    MPI_Barrier(group);\n    MPI_Offset found = "
                "0;\n";
    }

    void write_type(const Layout& layout) {
        out_ << "        MPI_Datatype " << in_c(type_of(program_.element), recipe_of(layout), "type") << '\n';
    }

    void write_transfer(const Step& step, const Part& part, unsigned seed, const Expected& expected) {
        const std::string call = call_of(step);
        const bool is_request =
            step.manner == Manner::nonblocking || step.manner == Manner::nonblocking_collective;
        const bool is_split = step.manner == Manner::split;
        write_type(part.layout);
        out_ << "        unsigned char* buffer = filled(" << seed << ", " << expected.buffer.size() << ", "
             << (program_.element == Element::long_int) << ");\n        MPI_Status status = {0};\n"
             << "        MPI_Status_set_elements(&status, MPI_BYTE, 7168);\n"
             << (is_request ? "        MPI_Request request;\n" : "") << "        " << call << "(file, "
             << (step.pointer == Pointer::explicit_offset ? std::to_string(part.offset) + ", " : "")
             << "buffer + " << margin << ", " << part.count << ", type"
             << (is_request ? ", &request);\n        MPI_Wait(&request, &status);\n"
                 : is_split ? ");\n"
                            : ", &status);\n");
        if (is_split) {
            out_ << "        " << call.substr(0, call.rfind('_')) << "_end(file, buffer + " << margin
                 << ", &status);\n";
        }
        out_ << "        expect(\"wrong bytes in or beside the buffer\", 0, differences("
             << literal_of(expected.buffer) << ", buffer, " << expected.buffer.size()
             << "));\n        free(buffer);\n";
        if (expected.elements != unknown) {
            out_ << "        MPI_Get_elements(&status, "
                 << (map_of(part.layout).size() > 0 ? "type" : element_)
                 << ", &number);\n        expect(\"elements in the status\", " << expected.elements
                 << ", number);\n";
        }
    }

    void write_step(std::size_t number, const Prediction& prediction) {
        const Step& step = program_.steps[number];
        const char* const whences[] = {"MPI_SEEK_SET", "MPI_SEEK_CUR", "MPI_SEEK_END"};
        for (int rank = 0; rank < program_.ranks; ++rank) {
            const Part& part = step.parts[rank];
            const Expected& expected = prediction.ranks[rank];
            out_ << "    if (rank == " << rank << ") {\n";
            if (step.transfers()) {
                write_transfer(step, part, seed_of(number, rank), expected);
            } else if (step.act == Act::set_view) {
                write_type(part.layout);
                out_ << "        MPI_File_set_view(file, " << part.offset << ", " << element_ << ", type, \""
                     << name_in(representation_names, step.representation) << "\", MPI_INFO_NULL);\n";
            } else if (step.act == Act::seek) {
                out_ << "        MPI_File_seek" << (step.pointer == Pointer::shared ? "_shared" : "")
                     << "(file, " << part.offset << ", " << whences[static_cast<int>(step.whence)] << ");\n";
            } else {
                out_ << "        MPI_File_" << name_in(act_names, step.act) << "(file, " << step.amount
                     << ");\n";
            }
            if (expected.position != unknown) {
                out_ << "        MPI_File_get_position(file, &found);\n        expect(\"the file pointer\", "
                     << expected.position << ", found);\n        MPI_File_get_byte_offset(file, "
                     << expected.position << ", &found);\n        expect(\"its byte offset\", "
                     << expected.byte_offset << ", found);\n";
            }
            const bool takes_turns =
                step.transfers() && step.pointer == Pointer::shared && !step.is_collective();
            out_ << (takes_turns ? "    }\n    MPI_Barrier(group);\n" : "    }\n");
        }
    }

    void write_meeting(const Prediction& prediction) {
        out_ << "    meet();\n    MPI_File_get_size(file, &found);\n    expect(\"the file's size\", "
             << model_.size() << ", found);\n";
        if (prediction.shared_position != unknown) {
            out_
                << "    MPI_File_get_position_shared(file, &found);\n    expect(\"the shared file pointer\", "
                << prediction.shared_position << ", found);\n";
        }
        // Overlapping writes in atomic mode may leave any one of several contents.
        out_ << "    expect(\"a file with wrong bytes\", 0, rank == 0";
        for (const Bytes& content : model_.contents()) {
            out_ << " && differences_in_file(" << literal_of(content) << ", " << program_.lead << ", "
                 << content.size() << ')';
        }
        out_ << ");\n    MPI_Barrier(group);\n";
    }

    const Program& program_;
    std::string element_;
    Model model_;
    std::ostringstream out_;
};

}  // namespace

std::string as_c(const Program& program) { return Writer(program).run(); }

}  // namespace harness::files
