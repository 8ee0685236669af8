#include <stdexcept>

#include "fields.hpp"
#include "program.hpp"

namespace explore {
namespace {

constexpr int format = 1;
constexpr const char* heading = "rmaguard-program";

Names type_names() {
    Names names;
    while (names.size() < harness::explored_types) {
        names.push_back(element_types()[names.size()].name);
    }
    return names;
}

template <typename Visitor, typename Shape>
void window_fields(Visitor& visit, Shape& window) {
    visit.choice("flavor", window.flavor, flavor_names);
    visit.choice("division", window.division, division_names);
    visit.choice("type", window.type, type_names());
    visit.number("cells", window.cells);
    visit.number("skew", window.skew);
    visit.number("in_bytes", window.in_bytes);
    visit.number("wide", window.wide);
    visit.number("mixed_units", window.mixed_units);
    visit.number("lead", window.lead);
    visit.number("hinted", window.hinted);
    visit.number("peeks", window.peeks);
    visit.number("fewer", window.fewer);
    visit.number("split", window.split);
    visit.number("queries_null", window.queries_null);
    visit.number("threads", window.threads);
}

template <typename Visitor, typename Epoch>
void step_fields(Visitor& visit, Epoch& step) {
    visit.choice("kind", step.synchronization, synchronization_names);
    visit.number("overlaps", step.overlaps);
    visit.number("busy", step.busy);
}

template <typename Visitor, typename Access>
void operation_fields(Visitor& visit, Access& operation) {
    visit.number("origin", operation.origin);
    visit.number("thread", operation.thread);
    visit.number("target", operation.target);
    visit.number("displacement", operation.displacement);
    visit.choice("reduction", operation.reduction, reduction_names);
    visit.choice("completion", operation.completion, completion_names);
    visit.number("seed", operation.seed);
    visit.number("expected", operation.expected);
    visit.layout("at_origin", operation.at_origin.count, operation.at_origin.wrappings, constructor_names);
    visit.layout("at_target", operation.at_target.count, operation.at_target.wrappings, constructor_names);
    visit.layout("at_result", operation.at_result.count, operation.at_result.wrappings, constructor_names);
}

void take_line(Program& program, const std::string& word, FieldReader& fields) {
    if (word == heading) {
        fields.number("ranks", program.ranks);
        fields.number("shake", program.shake);
    } else if (word == "make") {
        int number = 0;
        fields.number("window", number);
        if (number != static_cast<int>(program.windows.size())) {
            throw std::invalid_argument("windows must be made in the order of their numbers");
        }
        window_fields(fields, program.windows.emplace_back());
        program.steps.push_back({Action::make, number});
    } else if (word == "epoch" || word == "free") {
        program.steps.push_back({word == "free" ? Action::free : Action::epoch, 0});
        fields.number("window", program.steps.back().window);
        step_fields(fields, program.steps.back());
    } else {
        Operation operation;
        operation.call = static_cast<Call>(place_of(word, call_names));
        operation_fields(fields, operation);
        if (program.steps.empty() || program.steps.back().action != Action::epoch) {
            throw std::invalid_argument("an operation stands outside an epoch");
        }
        program.steps.back().operations.push_back(operation);
    }
}

}  // namespace

std::string as_text(const Program& program) {
    FieldWriter writer;
    writer.text << heading << " format=" << format << " ranks=" << program.ranks;
    writer.number("shake", program.shake);
    for (const Step& step : program.steps) {
        const char* word = step.action == Action::make   ? "make"
                           : step.action == Action::free ? "free"
                                                         : "epoch";
        writer.text << '\n' << word << " window=" << step.window;
        if (step.action == Action::make) {
            window_fields(writer, program.windows[step.window]);
        }
        step_fields(writer, step);
        for (const Operation& operation : step.operations) {
            writer.text << "\n  " << call_names[static_cast<int>(operation.call)];
            operation_fields(writer, operation);
        }
    }
    return writer.text.str() + '\n';
}

Program parse(const std::string& text) {
    Program program;
    read_lines(text, heading, format,
               [&](const std::string& word, FieldReader& fields) { take_line(program, word, fields); });
    return program;
}

}  // namespace explore
