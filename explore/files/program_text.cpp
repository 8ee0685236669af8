// A step is a line, followed by a line for each rank's part.
#include <stdexcept>

#include "../fields.hpp"
#include "files.hpp"

namespace harness::files {
namespace {

constexpr int format = 1;

template <typename Visitor, typename Outline>
void program_fields(Visitor& visit, Outline& program) {
    visit.number("ranks", program.ranks);
    visit.choice("element", program.element, element_names);
    visit.choice("group", program.group, ranks_names);
    visit.choices("hints", program.hints, hint_names);
    visit.number("lead", program.lead);
    visit.number("size", program.size);
    visit.number("appends", program.appends);
    visit.number("slow", program.is_slow);
    visit.number("threads", program.has_threads);
}

template <typename Visitor, typename Call>
void step_fields(Visitor& visit, Call& step) {
    visit.choice("pointer", step.pointer, pointer_names);
    visit.choice("manner", step.manner, manner_names);
    visit.choice("whence", step.whence, whence_names);
    visit.choice("representation", step.representation, representation_names);
    visit.number("amount", step.amount);
    visit.number("joined", step.is_joined);
    visit.choice("thread", step.thread, thread_names);
}

template <typename Visitor, typename Arguments>
void part_fields(Visitor& visit, Arguments& part) {
    visit.number("offset", part.offset);
    visit.layout("layout", part.count, part.layout, combiner_names);
}

}  // namespace

std::string as_text(const Program& program) {
    explore::FieldWriter writer;
    writer.text << heading << " format=" << format;
    program_fields(writer, program);
    for (const Step& step : program.steps) {
        writer.text << '\n' << name_in(act_names, step.act);
        step_fields(writer, step);
        for (const Part& part : step.parts) {
            writer.text << "\n  rank";
            part_fields(writer, part);
        }
    }
    return writer.text.str() + '\n';
}

Program parse(const std::string& text) {
    Program program;
    explore::read_lines(text, heading, format, [&](const std::string& word, explore::FieldReader& fields) {
        if (word == heading) {
            program_fields(fields, program);
        } else if (word != "rank") {
            program.steps.push_back({static_cast<Act>(explore::place_of(word, act_names))});
            step_fields(fields, program.steps.back());
        } else if (program.steps.empty()) {
            throw std::invalid_argument("a rank's part stands outside a step");
        } else {
            part_fields(fields, program.steps.back().parts.emplace_back());
        }
    });
    return program;
}

}  // namespace harness::files
