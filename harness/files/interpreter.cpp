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
#include "in_c.hpp"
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

// In C, how many of the bytes that were `found` differ.
std::string differences_in_c(const Bytes& expected, const std::string& found) {
    return text("differences((const short[])", braced(expected, [](short byte) { return byte; }), ", ", found,
                ", ", expected.size(), ')');
}

class Interpreter {
public:
    Interpreter(const Program& program, const std::string& path, Telling telling, int rank)
        : program_(program), path_(path), telling_(telling), model_(program), rank_{rank, "rank"} {}

    bool run() {
        open_file();
        bool has_failed = false;
        for (std::size_t number = 0; number < program_.steps.size() && !has_failed; ++number) {
            const Step& step = program_.steps[number];
            const Prediction prediction = model_.take(step);
            const FactScope facts(prediction.facts);
            start_paragraph();
            call_ = "MPI_File_" + name_in(act_names, step.act);
            take(step, seed_of(number, rank()), prediction.ranks[rank()]);
            check_pointer(prediction.ranks[rank()]);
            if (number + 1 == program_.steps.size() || !program_.steps[number + 1].is_joined) {
                has_failed = meet(prediction);
            }
        }
        close_file();
        return has_failed;
    }

private:
    int rank() const { return rank_.value; }

    void make_group() {
        if (program_.group == Ranks::reversed) {
            CALL(MPI_Comm_split, SPELLED(MPI_COMM_WORLD), 0, spelled(-rank(), "-rank"),
                 into(group_, "MPI_Comm", "group"));
        } else if (program_.group == Ranks::cartesian) {
            CALL(MPI_Cart_create, SPELLED(MPI_COMM_WORLD), 2, list_of<int>({program_.ranks, 1}),
                 list_of<int>({0, 0}), 1, into(group_, "MPI_Comm", "group"));
        }
        CALL(MPI_Comm_rank, group_, address_of(rank_));
    }

    void make_file() {
        if (is_transcribing()) {
            define(text(file_helpers, program_.is_slow ? slow_storage : ""));
            return write_call("make_file", {group_.in_c, text(program_.lead), text(program_.size)});
        }
        if (rank() == 0) {
            const Found content(model_.contents()[0].begin(), model_.contents()[0].end());
            const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
            if (ftruncate(descriptor, program_.lead) != 0 ||
                pwrite(descriptor, content.data(), content.size(), program_.lead) != program_.size ||
                close(descriptor) != 0) {
                broken(text("cannot make ", path_, ": ", std::strerror(errno)));
            }
        }
    }

    // What is in the page cache of one machine needs no disk.
    void pace(const char* path) const {
        if (!is_transcribing()) {
            INJECTOR(rmaguard_injector_pace_storage)
            (path, program_.is_slow, std::getenv("RMAGUARD_IO_DIR") == nullptr);
        }
    }

    void open_file() {
        make_group();
        make_file();
        CALL(MPI_Barrier, group_);
        pace(path_.c_str());
        Spelled<MPI_Info> info;
        CALL(MPI_Info_create, into(info, "MPI_Info", "info"));
        for (const auto& [key, value] : info_of(program_)) {
            CALL(MPI_Info_set, info, quoted(key.c_str()), quoted(value.c_str()));
        }
        CALL(MPI_File_open, group_, spelled(path_.c_str(), "path"),
             program_.appends ? SPELLED(MPI_MODE_RDWR | MPI_MODE_APPEND) : SPELLED(MPI_MODE_RDWR), info,
             into(file_, "MPI_File", "file"));
        CALL(MPI_Info_free, address_of(info));
        if (telling_ == Telling::failures_and_notes) {
            note_back_end_of(file_.value);
        }
        CALL(MPI_Barrier, group_);  // With MPI_MODE_APPEND each rank looks at the size.
    }

    void close_file() {
        start_paragraph();
        CALL(MPI_File_close, address_of(file_));
        pace(nullptr);
        CALL(MPI_Barrier, group_);
        if (rank() == 0) {
            is_transcribing() ? write_statement("unlink(path);") : void(unlink(path_.c_str()));
        }
        CALL(MPI_Barrier, group_);
        if (program_.group != Ranks::world) {
            CALL(MPI_Comm_free, address_of(group_));
        }
    }

    // A rank reports only its first failure, since the rest may follow from it.
    void complain(const char* symptom, const std::string& sentence, const Facts& facts,
                  const std::string& printed = "") {
        if (std::exchange(has_complained_.value, 1) == 0 && telling_ != Telling::nothing) {
            fail(symptom, sentence, facts, printed);
        }
    }

    void expect_success(int code) {
        if (code != MPI_SUCCESS) {
            complain("error", call_ + " failed: ", {{"in_call", call_}, error_fact(code)}, error_text(code));
        }
    }

    template <typename Number>
    void expect_number(const char* problem, const char* what, Offset expected, const Spelled<Number>& found) {
        if (expected != unknown && is_transcribing()) {
            write_call("expect", {quoted(what).in_c, text(expected), found.in_c});
        } else if (expected != unknown && found.value != expected) {
            complain("wrong data",
                     text("after ", call_, ", ", what, " is ", found.value, " in place of ", expected),
                     {{"problem", problem}});
        }
    }

    void take(const Step& step, unsigned seed, const Expected& expected) {
        const Part& part = step.parts[rank()];
        const Spelled<int> whences[] = {SPELLED(MPI_SEEK_SET), SPELLED(MPI_SEEK_CUR), SPELLED(MPI_SEEK_END)};
        const Spelled<int>& whence = whences[static_cast<int>(step.whence)];
        switch (step.act) {
            case Act::set_view:
                return expect_success(
                    TRIED(MPI_File_set_view, file_, part.offset, handle_of(element_),
                          Datatype(element_, recipe_of(part.layout)),
                          quoted(name_in(representation_names, step.representation).c_str()),
                          SPELLED(MPI_INFO_NULL)));
            case Act::seek:
                return expect_success(step.pointer == Pointer::shared
                                          ? TRIED(MPI_File_seek_shared, file_, part.offset, whence)
                                          : TRIED(MPI_File_seek, file_, part.offset, whence));
            case Act::set_size:
                return expect_success(TRIED(MPI_File_set_size, file_, step.amount));
            case Act::preallocate:
                return expect_success(TRIED(MPI_File_preallocate, file_, step.amount));
            case Act::set_atomicity:
                return expect_success(TRIED(MPI_File_set_atomicity, file_, step.amount != 0 ? 1 : 0));
            default:
                break;
        }
        // The model lets the ranks have the shared pointer in the order of their numbers.
        const bool takes_turns = step.pointer == Pointer::shared && !step.is_collective();
        for (int turn = 0; turn < program_.ranks; ++turn) {
            if (turn == rank()) {
                transfer(step, seed, expected);
            }
            if (takes_turns) {
                CALL(MPI_Barrier, group_);
            }
        }
    }

    void transfer(const Step& step, unsigned seed, const Expected& expected) {
        const Part& part = step.parts[rank()];
        // A library that misreads the type may stray far from the buffer, and must not reach the heap.
        const std::size_t slack = part.layout.empty() ? 0 : 4 * expected.buffer.size() + 1024;
        Bytes whole(expected.buffer.size() + 2 * slack);
        Found buffer(whole.size());
        for (std::size_t place = 0; place < expected.buffer.size(); ++place) {
            whole[slack + place] = expected.buffer[place];
            buffer[slack + place] = filling(seed, static_cast<Offset>(place), program_.element);
        }
        const std::string name = declare("unsigned char", "*buffer");
        write_statement(text(name, " = filled(", seed, ", ", expected.buffer.size(), ", ",
                             program_.element == Element::long_int, ");"));
        const auto start = static_cast<Offset>(slack) + margin;
        const Datatype type(element_, recipe_of(part.layout));
        const auto call_for = [&](int first, int count, Spelled<MPI_Status>& status) {
            // This shows if the call leaves it alone.
            CALL(MPI_Status_set_elements, into(status, "MPI_Status", "status"), SPELLED(MPI_BYTE), 7 * 1024);
            const Offset skipped = first * map_of(part.layout).extent * element_.extent;
            const auto data = spelled<void*>(buffer.data() + start + skipped, name, " + ", margin + skipped);
            const Offset offset = part.offset + first * expected.etypes_of_an_item;
            return Transfer{file_, offset, data, count, type, address_of(status)};
        };
        std::vector<Spelled<MPI_Status>> statuses(step.thread == Thread::both ? 2 : 1);
        const int rest = step.thread == Thread::both ? part.count / 2 : 0;
        std::vector<Transfer> calls{call_for(0, part.count - rest, statuses[0])};
        if (step.thread == Thread::both) {
            calls.push_back(call_for(part.count - rest, rest, statuses[1]));
        }
        make(step, calls);

        if (is_transcribing()) {
            write_call("expect", {R"("wrong bytes in or beside the buffer")", "0",
                                  differences_in_c(expected.buffer, name)});
        } else if (const auto [wrong, first] = differences(whole, buffer); wrong > 0) {
            complain(
                "wrong data",
                text("after ", call_, ", ", wrong, " bytes in or beside the buffer are wrong, from byte ",
                     static_cast<Offset>(first) - start),
                {{"problem", "buffer_bytes"}});
        }
        Spelled<int> sum;
        for (Spelled<MPI_Status>& status : statuses) {
            Spelled<int> elements;
            CALL(MPI_Get_elements, address_of(status),
                 map_of(part.layout).size() > 0 ? Spelled<MPI_Datatype>(type) : handle_of(element_),
                 into(elements, "int", "elements"));
            sum = spelled(sum.value + elements.value, sum.in_c, sum.in_c.empty() ? "" : " + ", elements.in_c);
        }
        expect_number("count", "the status's count of elements", expected.elements, sum);
    }

    // The second thread, if there is one, makes the first call.
    void make(const Step& step, const std::vector<Transfer>& calls) {
        std::vector<Outcome> outcomes(calls.size());
        const auto make_call = [&](std::size_t number) {
            if (number < calls.size()) {
                outcomes[number] = carry_out(step, calls[number]);
            }
        };
        step.thread == Thread::first ? make_call(0)
                                     : in_two_threads([&](int thread) { make_call(1 - thread); });
        for (const Outcome& outcome : outcomes) {
            call_ = outcome.call;
            expect_success(outcome.code);
        }
    }

    void check_pointer(const Expected& expected) {
        if (expected.position != unknown && has_complained_.value == 0) {
            CALL(MPI_File_get_position, file_, address_of(found_));
            expect_number("position", "the file pointer", expected.position, found_);
            CALL(MPI_File_get_byte_offset, file_, expected.position, address_of(found_));
            expect_number("byte_offset", "the pointer's byte offset", expected.byte_offset, found_);
        }
    }

    bool has_any_complaint() const {
        Spelled<int> any = has_complained_;
        CALL(MPI_Allreduce, SPELLED(MPI_IN_PLACE), address_of(any), 1, SPELLED(MPI_INT), SPELLED(MPI_LOR),
             group_);
        return any.value != 0;
    }

    bool meet(const Prediction& prediction) {
        CALL(MPI_File_sync, file_);
        if (has_any_complaint()) {
            return true;
        }
        CALL(MPI_File_sync, file_);
        if (prediction.shared_position != unknown) {
            CALL(MPI_File_get_position_shared, file_, address_of(found_));
            expect_number("shared_position", "the shared file pointer", prediction.shared_position, found_);
        }
        CALL(MPI_File_get_size, file_, address_of(found_));
        expect_number("file_size", "the file's size", model_.size(), found_);
        if (rank() == 0 && is_transcribing()) {
            std::string is_wrong = "1";
            for (const Bytes& allowed : model_.contents()) {
                is_wrong += " && " + differences_in_c(allowed, text("from_file(", program_.lead, ", ",
                                                                    allowed.size(), ')'));
            }
            write_call("expect", {R"("a file with wrong bytes")", "0", is_wrong});
        } else if (rank() == 0 && found_.value == model_.size()) {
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
        expect_number("file_size", "the size that the file really has", model_.size(),
                      spelled(program_.lead + size));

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
    Spelled<int> rank_;  // in the group, once that is made
    const ElementType& element_ = type_of(program_.element);
    Spelled<MPI_Comm> group_ = SPELLED(MPI_COMM_WORLD);
    Spelled<MPI_File> file_;
    Spelled<MPI_Offset> found_{0, declare("MPI_Offset", "found")};
    Spelled<int> has_complained_{0, "wrong"};
    std::string call_;
};

}  // namespace

bool interpret(const Program& program, const std::string& path, Telling telling) {
    if (const std::string violation = violation_in(program); !violation.empty()) {
        broken("the program is not valid: " + violation);
    }
    return Interpreter(program, path, telling, world_rank()).run();
}

std::string as_c(const Program& program) {
    return transcript_of(program.ranks, program.has_threads ? 200 : 1, program.has_threads,
                         [&](int rank) { Interpreter(program, "", Telling::nothing, rank).run(); });
}

}  // namespace harness::files
