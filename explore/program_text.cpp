// A line is a word, then fields of the form name=value in any order. One list of fields serves both
// directions, and a field that has its default is left out.
#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>

#include "program.hpp"

namespace explore {
namespace {

constexpr int format = 1;

Names type_names() {
    Names names;
    for (const ElementType& type : element_types()) {
        names.push_back(type.name);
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
}

template <typename Visitor, typename Access>
void operation_fields(Visitor& visit, Access& operation) {
    visit.number("origin", operation.origin);
    visit.number("target", operation.target);
    visit.number("displacement", operation.displacement);
    visit.choice("reduction", operation.reduction, reduction_names);
    visit.choice("completion", operation.completion, completion_names);
    visit.number("seed", operation.seed);
    visit.number("expected", operation.expected);
    visit.layout("at_origin", operation.at_origin);
    visit.layout("at_target", operation.at_target);
    visit.layout("at_result", operation.at_result);
}

struct FieldWriter {
    std::ostringstream text;

    void number(const char* name, int value) {
        if (value != 0) {
            text << ' ' << name << '=' << value;
        }
    }

    template <typename Choice>
    void choice(const char* name, Choice value, const Names& names) {
        if (static_cast<int>(value) != 0) {
            text << ' ' << name << '=' << names[static_cast<int>(value)];
        }
    }

    void layout(const char* name, const Layout& value) {
        if (value.count != 1 || !value.wrappings.empty()) {
            text << ' ' << name << '=' << value.count;
        }
        for (const auto& [constructor, a, b, c] : value.wrappings) {
            text << '/' << constructor_names[static_cast<int>(constructor)] << ',' << a << ',' << b << ','
                 << c;
        }
    }
};

int number_in(const std::string& word) {
    const std::size_t digits = word.rfind('-', 0) == 0 ? 1 : 0;
    if (word.size() == digits || word.size() > 8 ||
        word.find_first_not_of("0123456789", digits) != std::string::npos) {
        throw std::invalid_argument('`' + word + "` is no number of up to 8 digits");
    }
    return std::stoi(word);
}

int place_of(const std::string& word, const Names& names) {
    const auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end()) {
        throw std::invalid_argument('`' + word + "` is unknown here");
    }
    return static_cast<int>(found - names.begin());
}

Names pieces_of(const std::string& word, char separator) {
    Names pieces;
    std::istringstream stream(word + separator);
    for (std::string piece; std::getline(stream, piece, separator);) {
        pieces.push_back(piece);
    }
    return pieces;
}

class FieldReader {
public:
    explicit FieldReader(std::istream& words) {
        for (std::string word; words >> word;) {
            const Names sides = pieces_of(word, '=');
            if (sides.size() != 2 || !unread_.emplace(sides[0], sides[1]).second) {
                throw std::invalid_argument('`' + word + "` is no field, or is there twice");
            }
        }
    }

    template <typename Number>
    void number(const char* name, Number& value) {
        const auto field = unread_.extract(name);
        value = static_cast<Number>(field ? number_in(field.mapped()) : 0);
    }

    template <typename Choice>
    void choice(const char* name, Choice& value, const Names& names) {
        const auto field = unread_.extract(name);
        value = static_cast<Choice>(field ? place_of(field.mapped(), names) : 0);
    }

    void layout(const char* name, Layout& value) {
        const auto field = unread_.extract(name);
        const Names pieces = pieces_of(field ? field.mapped() : "1", '/');
        value.count = number_in(pieces[0]);
        for (auto piece = pieces.begin() + 1; piece != pieces.end(); ++piece) {
            Names parts = pieces_of(*piece, ',');
            parts.resize(4, "0");
            value.wrappings.push_back({static_cast<Constructor>(place_of(parts[0], constructor_names)),
                                       number_in(parts[1]), number_in(parts[2]), number_in(parts[3])});
        }
    }

    void finish() const {
        if (!unread_.empty()) {
            throw std::invalid_argument("the field `" + unread_.begin()->first + "` is unknown here");
        }
    }

private:
    std::map<std::string, std::string> unread_;
};

void take_line(Program& program, const std::string& word, FieldReader& fields) {
    if (word == "make") {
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
        fields.choice("kind", program.steps.back().synchronization, synchronization_names);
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

void take_header(Program& program, const std::string& word, FieldReader& fields) {
    int found = 0;
    fields.number("format", found);
    if (word != "rmaguard-program") {
        throw std::invalid_argument("this is no saved program");
    }
    if (found != format) {
        throw std::invalid_argument("its format is " + std::to_string(found) +
                                    ", but this rmaguard reads format 1");
    }
    fields.number("ranks", program.ranks);
    fields.number("shake", program.shake);
}

}  // namespace

std::string as_text(const Program& program) {
    FieldWriter writer;
    writer.text << "rmaguard-program format=" << format << " ranks=" << program.ranks;
    writer.number("shake", program.shake);
    for (const Step& step : program.steps) {
        const char* word = step.action == Action::make   ? "make"
                           : step.action == Action::free ? "free"
                                                         : "epoch";
        writer.text << '\n' << word << " window=" << step.window;
        if (step.action == Action::make) {
            window_fields(writer, program.windows[step.window]);
        }
        writer.choice("kind", step.synchronization, synchronization_names);
        for (const Operation& operation : step.operations) {
            writer.text << "\n  " << call_names[static_cast<int>(operation.call)];
            operation_fields(writer, operation);
        }
    }
    return writer.text.str() + '\n';
}

Program parse(const std::string& text) {
    Program program;
    std::istringstream lines(text.substr(text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0));
    bool has_header = false;
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
        std::transform(line.begin(), line.end(), line.begin(),
                       [](unsigned char letter) { return std::tolower(letter); });
        std::istringstream words(line.substr(0, line.find('#')));
        try {
            if (std::string word; words >> word) {
                FieldReader fields(words);
                (has_header ? take_line : take_header)(program, word, fields);
                has_header = true;
                fields.finish();
            }
        } catch (const std::invalid_argument& problem) {
            throw std::invalid_argument("line " + std::to_string(number) + ": " + problem.what());
        }
    }
    if (!has_header) {
        throw std::invalid_argument("this is no saved program");
    }
    return program;
}

}  // namespace explore
