#include "interpreter.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "../injector/entry.hpp"
#include "../injector/storage.hpp"
#include "../lifetime.hpp"
#include "back_end.hpp"
#include "every_way.hpp"
#include "model.hpp"

namespace harness::files {
namespace {

using Found = std::vector<unsigned char>;

// How many bytes differ, and the first of them.
std::pair<std::size_t, std::size_t> differences(const Bytes& expected, const Found& found) {
    std::pair<std::size_t, std::size_t> result{0, 0};
    for (std::size_t place = expected.size(); place-- > 0;) {
        if (expected[place] != unknown && expected[place] != found[place]) {
            result = {result.first + 1, place};
        }
    }
    return result;
}

MPI_Comm communicator_for(Ranks group) {
    MPI_Comm communicator = MPI_COMM_WORLD;
    if (group == Ranks::reversed) {
        CHECKED(MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &communicator));
    } else if (group == Ranks::cartesian) {
        const int sizes[] = {world_size(), 1};
        const int periods[] = {0, 0};
        CHECKED(MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, periods, 1, &communicator));
    }
    return communicator;
}

class Interpreter {
public:
    Interpreter(const Program& program, const std::string& path, Telling telling)
        : program_(program), path_(path), telling_(telling), model_(program) {}

    bool run() {
        open_file();
        bool has_failed = false;
        for (std::size_t number = 0; number < program_.steps.size() && !has_failed; ++number) {
            const Step& step = program_.steps[number];
            const Prediction prediction = model_.take(step);
            const FactScope facts(prediction.facts);
            call_ = step.transfers() ? call_of(step) : "MPI_File_" + name_in(act_names, step.act);
            take(step, seed_of(number, rank_), prediction.ranks[rank_]);
            check_pointer(prediction.ranks[rank_]);
            if (number + 1 == program_.steps.size() || !program_.steps[number + 1].is_joined) {
                has_failed = meet(prediction);
            }
        }
        close_file();
        return has_failed;
    }

private:
    void open_file() {
        communicator_ = communicator_for(program_.group);
        CHECKED(MPI_Comm_rank(communicator_, &rank_));
        if (rank_ == 0) {
            const Found content(model_.contents()[0].begin(), model_.contents()[0].end());
            const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
            if (ftruncate(descriptor, program_.lead) != 0 ||
                pwrite(descriptor, content.data(), content.size(), program_.lead) != program_.size ||
                close(descriptor) != 0) {
                broken(text("cannot make ", path_, ": ", std::strerror(errno)));
            }
        }
        CHECKED(MPI_Barrier(communicator_));
        // What is in the page cache of one machine needs no disk.
        const bool is_local = std::getenv("RMAGUARD_IO_DIR") == nullptr;
        INJECTOR(rmaguard_injector_pace_storage)(path_.c_str(), program_.is_slow, is_local);
        MPI_Info info = MPI_INFO_NULL;
        CHECKED(MPI_Info_create(&info));
        for (const auto& [key, value] : info_of(program_)) {
            CHECKED(MPI_Info_set(info, key.c_str(), value.c_str()));
        }
        const int mode = MPI_MODE_RDWR | (program_.appends ? MPI_MODE_APPEND : 0);
        CHECKED(MPI_File_open(communicator_, path_.c_str(), mode, info, &file_));
        CHECKED(MPI_Info_free(&info));
        if (telling_ == Telling::failures_and_notes) {
            note_back_end_of(file_);
        }
        CHECKED(MPI_Barrier(communicator_));  // With MPI_MODE_APPEND each rank looks at the size.
    }

    void close_file() {
        CHECKED(MPI_File_close(&file_));
        INJECTOR(rmaguard_injector_pace_storage)(nullptr, false, false);
        CHECKED(MPI_Barrier(communicator_));
        if (rank_ == 0) {
            unlink(path_.c_str());
        }
        CHECKED(MPI_Barrier(communicator_));
        if (communicator_ != MPI_COMM_WORLD) {
            CHECKED(MPI_Comm_free(&communicator_));
        }
    }

    // A rank reports only its first failure, since the rest may follow from it.
    void complain(const char* symptom, const std::string& sentence, const Facts& facts,
                  const std::string& printed = "") {
        if (!std::exchange(has_complained_, true) && telling_ != Telling::nothing) {
            fail(symptom, sentence, facts, printed);
        }
    }

    void expect_success(int code) {
        if (code != MPI_SUCCESS) {
            complain("error", call_ + " failed: ", {{"in_call", call_}, error_fact(code)}, error_text(code));
        }
    }

    void expect_number(const char* problem, const char* what, Offset expected, Offset found) {
        if (expected != unknown && found != expected) {
            complain("wrong data",
                     text("after ", call_, ", ", what, " is ", found, " in place of ", expected),
                     {{"problem", problem}});
        }
    }

    void take(const Step& step, unsigned seed, const Expected& expected) {
        const Part& part = step.parts[rank_];
        const int whences[] = {MPI_SEEK_SET, MPI_SEEK_CUR, MPI_SEEK_END};
        const int whence = whences[static_cast<int>(step.whence)];
        switch (step.act) {
            case Act::set_view:
                return set_view(step);
            case Act::seek:
                return expect_success(step.pointer == Pointer::shared
                                          ? RETURNED(MPI_File_seek_shared(file_, part.offset, whence))
                                          : RETURNED(MPI_File_seek(file_, part.offset, whence)));
            case Act::set_size:
                return expect_success(RETURNED(MPI_File_set_size(file_, step.amount)));
            case Act::preallocate:
                return expect_success(RETURNED(MPI_File_preallocate(file_, step.amount)));
            case Act::set_atomicity:
                return expect_success(RETURNED(MPI_File_set_atomicity(file_, step.amount != 0 ? 1 : 0)));
            default:
                break;
        }
        // The model lets the ranks have the shared pointer in the order of their numbers.
        const bool takes_turns = step.pointer == Pointer::shared && !step.is_collective();
        for (int turn = 0; turn < program_.ranks; ++turn) {
            if (turn == rank_) {
                transfer(step, seed, expected);
            }
            if (takes_turns) {
                CHECKED(MPI_Barrier(communicator_));
            }
        }
    }

    void set_view(const Step& step) {
        const Part& part = step.parts[rank_];
        const Datatype filetype(type_of(program_.element), recipe_of(part.layout));
        const char* const representation = name_in(representation_names, step.representation).c_str();
        expect_success(RETURNED(MPI_File_set_view(file_, part.offset, type_of(program_.element).handle,
                                                  filetype, representation, MPI_INFO_NULL)));
    }

    void transfer(const Step& step, unsigned seed, const Expected& expected) {
        const Part& part = step.parts[rank_];
        // A library that misreads the type may stray far from the buffer, and must not reach the heap.
        const std::size_t slack = part.layout.empty() ? 0 : 4 * expected.buffer.size() + 1024;
        Bytes whole(expected.buffer.size() + 2 * slack);
        Found buffer(whole.size());
        for (std::size_t place = 0; place < expected.buffer.size(); ++place) {
            whole[slack + place] = expected.buffer[place];
            buffer[slack + place] = filling(seed, static_cast<Offset>(place), program_.element);
        }
        const auto start = static_cast<Offset>(slack) + margin;
        const Datatype type(type_of(program_.element), recipe_of(part.layout));
        MPI_Status status;
        std::memset(&status, 0, sizeof status);
        CHECKED(MPI_Status_set_elements(&status, MPI_BYTE, 7 * 1024));  // shows if the call leaves it alone
        expect_success(
            carry_out(step, {file_, part.offset, buffer.data() + start, part.count, type}, status));

        if (const auto [wrong, first] = differences(whole, buffer); wrong > 0) {
            complain(
                "wrong data",
                text("after ", call_, ", ", wrong, " bytes in or beside the buffer are wrong, from byte ",
                     static_cast<Offset>(first) - start),
                {{"problem", "buffer_bytes"}});
        }
        int elements = 0;
        CHECKED(MPI_Get_elements(
            &status, map_of(part.layout).size() > 0 ? type : type_of(program_.element).handle, &elements));
        expect_number("count", "the status's count of elements", expected.elements, elements);
    }

    void check_pointer(const Expected& expected) {
        if (expected.position != unknown && !has_complained_) {
            MPI_Offset position = 0;
            CHECKED(MPI_File_get_position(file_, &position));
            expect_number("position", "the file pointer", expected.position, position);
            CHECKED(MPI_File_get_byte_offset(file_, expected.position, &position));
            expect_number("byte_offset", "the pointer's byte offset", expected.byte_offset, position);
        }
    }

    bool has_any_complaint() const {
        int any = has_complained_ ? 1 : 0;
        CHECKED(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, communicator_));
        return any != 0;
    }

    bool meet(const Prediction& prediction) {
        CHECKED(MPI_File_sync(file_));
        if (has_any_complaint()) {
            return true;
        }
        CHECKED(MPI_File_sync(file_));
        MPI_Offset found = 0;
        if (prediction.shared_position != unknown) {
            CHECKED(MPI_File_get_position_shared(file_, &found));
            expect_number("shared_position", "the shared file pointer", prediction.shared_position, found);
        }
        CHECKED(MPI_File_get_size(file_, &found));
        expect_number("file_size", "the file's size", model_.size(), found);
        if (rank_ == 0 && found == model_.size()) {
            check_content();
        }
        return has_any_complaint();
    }

    void check_content() {
        Found content(model_.contents()[0].size());
        const int descriptor = open(path_.c_str(), O_RDONLY);
        lseek(descriptor, program_.lead, SEEK_SET);
        const ssize_t size = read(descriptor, content.data(), content.size());
        close(descriptor);
        expect_number("file_size", "the size that the file really has", model_.size(), program_.lead + size);

        std::pair<std::size_t, std::size_t> fewest{content.size(), 0};
        for (const Bytes& allowed : model_.contents()) {
            fewest = std::min(fewest, differences(allowed, content));
        }
        if (fewest.first > 0) {
            complain("wrong data",
                     text("after ", call_, ", ", fewest.first, " bytes of the file are wrong, from byte ",
                          program_.lead + static_cast<Offset>(fewest.second)),
                     {{"problem", "file_bytes"}});
        }
    }

    const Program& program_;
    const std::string& path_;
    Telling telling_;
    Model model_;
    MPI_Comm communicator_ = MPI_COMM_NULL;
    MPI_File file_ = MPI_FILE_NULL;
    int rank_ = 0;
    std::string call_;
    bool has_complained_ = false;
};

}  // namespace

bool interpret(const Program& program, const std::string& path, Telling telling) {
    if (const std::string violation = violation_in(program); !violation.empty()) {
        broken("the program is not valid: " + violation);
    }
    return Interpreter(program, path, telling).run();
}

}  // namespace harness::files
